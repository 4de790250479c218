// What the file system says of files beyond their contents. Inode and device numbers are given out
// in the order in which the program meets them, directories are listed in sorted order, and what
// the run has changed bears a virtual date.
#pragma once

#include <sys/stat.h>

#include "engine/task/task.h"

struct file_record {
    uint64_t number;
    uint64_t changed_at; // the virtual date at which the run last opened it for writing, or 0
    bool is_own;         // a pipe, a FIFO or a socket pair that the program made
};

struct file_table {
    struct map records; // by a hash of device and inode
    uint64_t numbers_given;
    uint64_t start;              // the real date at which the run began
    uint64_t directories_date;   // the virtual one at which it last changed any directory
    bool has_fifos;              // the program has made one, so `open` may block
    bool polls_outside;          // some epoll set has a descriptor that leads out of the program
    bool has_given_up_on_pipes;  // see outside_pipes.h
    bool has_shared_descriptors; // two of its processes have had one table of them
};

void files_init(struct file_table *files);
void files_finish(struct file_table *files);

// False if the thread has no such descriptor.
bool files_examine(const struct thread *thread, int descriptor, struct stat *status);
// NULL if the program has not met the file.
const struct file_record *files_find(const struct file_table *files, const struct stat *status);
// A record with a new number, since the file is new even if its inode is not.
struct file_record *files_renew(struct file_table *files, const struct stat *status);

// Whether two records' numbers, both of sockets of the program's, may be those of one pair.
static inline bool files_are_a_pair(uint32_t one, uint32_t other)
{
    return one + 1 == other || other + 1 == one;
}

// Which argument of a system call is a path, or -1.
int files_path_argument(long number);
// The flags of a call that opens a file, or -1 for any other.
int files_open_flags(const struct thread *thread);

void files_entered(struct thread *thread);
void files_succeeded(struct thread *thread);
