// The entry point of an app's image, for every event.

    .section .entry, "ax"
    .global _start
_start:
    la sp, app_stack_top
    // picolibc keeps errno in thread-local storage.
    la tp, app_thread_data
    tail runtime_dispatch_event
