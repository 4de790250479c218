// Setuid and setgid executables, which run without their privileges under ptrace.
#pragma once

#include <stdbool.h>
#include <sys/stat.h>
#include <unistd.h>

// Whether an executable asks for a user or a group that we lack, and so cannot have while traced.
static inline bool privileges_are_lost(const struct stat *file)
{
    return geteuid() != 0 && (((file->st_mode & S_ISUID) && file->st_uid != geteuid()) ||
                              ((file->st_mode & S_ISGID) && file->st_gid != getegid()));
}
