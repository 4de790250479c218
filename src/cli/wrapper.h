// What a command that wraps another program does first and last.
#pragma once

// Keeps our own files from landing on a closed stdin, stdout or stderr. The program finds them
// closed still. A write to a closed stdout fails; to close stderr is to ask for silence.
void wrapper_hold_descriptors(void);

// Ends as the program did, but leaves no core that could overwrite the program's. If that is by
// exiting, returns the exit status.
int wrapper_end_as(int wait_status);
