// Runs a program, and interrupts it at its Nth change to the disk.
//
//     interrupt ACTION N DISK PROGRAM [ARGUMENT...]
//
// ACTION is `kill`, `term`, `fail` (that call gets EIO) or `break` (so does every later one).
// DISK is `full`, `no-links` (as FAT) or `no-flags` (a rename takes no flags, as on NFS).
// Each change is listed on standard error as `@ call path`. The exit status is the program's, or
// 100 if it ended before its Nth change, or 101 if this kernel cannot intercept system calls.

#define _GNU_SOURCE
#include <errno.h>
#include <fcntl.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <linux/securebits.h>
#include <poll.h>
#include <pthread.h>
#include <signal.h>
#include <stddef.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <sys/wait.h>
#include <unistd.h>

#define CALL(name) {SYS_##name, #name}
static const struct { int number; const char *name; } calls[] = {
    CALL(openat), CALL(openat2), CALL(write), CALL(fsync), CALL(ftruncate), CALL(fchmod),
    CALL(fchmodat), CALL(renameat2), CALL(linkat), CALL(unlinkat), CALL(mkdirat), CALL(symlinkat),
#ifdef SYS_renameat
    CALL(renameat),
#endif
};
enum { CALLS = sizeof calls / sizeof *calls };

static int listener = -1;
static pid_t child;

// A filter binds one thread and its children, so the main thread stays free to answer.
static void *start(void *arguments) {
    struct sock_filter code[CALLS + 3] = {BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr))};
    for (int i = 0; i < CALLS; i++)
        code[1 + i] = (struct sock_filter)BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, calls[i].number, CALLS - i, 0);
    code[CALLS + 1] = (struct sock_filter)BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW);
    code[CALLS + 2] = (struct sock_filter)BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_USER_NOTIF);
    struct sock_fprog filter = {CALLS + 3, code};
    prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0);
    listener = syscall(SYS_seccomp, SECCOMP_SET_MODE_FILTER, SECCOMP_FILTER_FLAG_NEW_LISTENER, &filter);
    if (listener >= 0 && (child = fork()) == 0) {
        // Even under root, the program gets only the rights of an ordinary owner of its files.
        prctl(PR_SET_SECUREBITS, SECBIT_NOROOT, 0, 0, 0);
        execv(*(char **)arguments, arguments);
        _exit(127);
    }
    return NULL;
}

// Whether the call changes the disk. `path` gets the file or folder of its first argument.
static int is_change(const struct seccomp_notif *call, char *path, size_t size) {
    char link[64];
    snprintf(link, sizeof link, "/proc/%u/fd/%d", call->pid, (int)call->data.args[0]);
    ssize_t length = readlink(link, path, size - 1);
    path[length < 0 ? 0 : length] = 0;
    if (call->data.nr == SYS_write) {
        struct stat file;
        return stat(link, &file) == 0 && S_ISREG(file.st_mode) && path[0] == '/';
    }
    if (call->data.nr == SYS_openat2) {
        unsigned long long flags = 0;
        struct iovec here = {&flags, sizeof flags}, there = {(void *)(size_t)call->data.args[2], sizeof flags};
        return process_vm_readv(call->pid, &here, 1, &there, 1, 0) > 0 && (flags & O_CREAT);
    }
    return call->data.nr != SYS_openat || (call->data.args[2] & O_CREAT);
}

int main(int count, char **arguments) {
    if (count < 5) return 2;
    const char *action = arguments[1], *disk = arguments[3];
    int wanted = atoi(arguments[2]), seen = 0, status;
    pthread_t starter;
    pthread_create(&starter, NULL, start, arguments + 4);
    pthread_join(starter, NULL);
    int ended = listener < 0 ? -1 : syscall(SYS_pidfd_open, child, 0);
    if (ended < 0) return 101;

    struct pollfd waits[] = {{listener, POLLIN, 0}, {ended, POLLIN, 0}};
    while (poll(waits, 2, -1) > 0 && !waits[1].revents) {
        struct seccomp_notif call = {0};
        if (!(waits[0].revents & POLLIN) || ioctl(listener, SECCOMP_IOCTL_NOTIF_RECV, &call) != 0) continue;
        struct seccomp_notif_resp answer = {.id = call.id};
        char path[4096];
        int number = call.data.nr, pretend = 0;
        if (number == SYS_linkat && !strcmp(disk, "no-links")) {
            answer.error = -EPERM;
        } else if (number == SYS_renameat2 && call.data.args[4] && !strcmp(disk, "no-flags")) {
            answer.error = -EINVAL;
        } else if (is_change(&call, path, sizeof path)) {
            for (int i = 0; i < CALLS; i++)
                if (calls[i].number == number) fprintf(stderr, "@ %s %s\n", calls[i].name, path);
            int is_nth = ++seen == wanted;
            if (is_nth && !strcmp(action, "kill")) {
                kill(child, SIGKILL);
                break;
            }
            if (is_nth && !strcmp(action, "term")) {
                kill(child, SIGTERM);
                usleep(10000);
            }
            if ((is_nth && !strcmp(action, "fail")) || (seen >= wanted && !strcmp(action, "break")))
                answer.error = -EIO;
            // A sync changes nothing that a test can see, and takes most of the time.
            pretend = number == SYS_fsync;
        }
        if (!answer.error && !pretend) answer.flags = SECCOMP_USER_NOTIF_FLAG_CONTINUE;
        ioctl(listener, SECCOMP_IOCTL_NOTIF_SEND, &answer);
    }
    waitpid(child, &status, 0);
    return seen < wanted ? 100 : WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
}
