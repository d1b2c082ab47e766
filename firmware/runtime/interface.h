// The binary interface between the node, in machine mode, and an app's image, in user mode.
//
// The node enters the image at its first address, with an app_event in a0 and the event's arguments in a1 to a3.
// The image calls the node with `ecall`: an app_call in a7, the arguments in a0 and a1, and the result in a0.
#ifndef RUNTIME_INTERFACE_H
#define RUNTIME_INTERFACE_H

typedef enum {
    // Initialises the image. Its result has bit n set if the app handles event n.
    APP_EVENT_START,
    // Takes the reply buffer, the request and its size. Its result is the reply's length.
    APP_EVENT_REQUEST,
    APP_EVENT_TICK,
    // Takes the button's number.
    APP_EVENT_PRESS,
} app_event;

typedef enum {
    // Ends the event. Takes its result, and the address of app_request for the report of an invalid length.
    APP_CALL_RETURN,
    // Ends the app as a fault does.
    APP_CALL_ABORT,
    // Each takes a pointer and a size.
    APP_CALL_SEND,
    APP_CALL_WRITE_LOG,
    APP_CALL_GET_MILLISECONDS,
    // Takes the period in milliseconds.
    APP_CALL_SET_TICK_PERIOD,
} app_call;

#endif
