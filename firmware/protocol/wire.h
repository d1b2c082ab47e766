// The numbers of the wire protocol. docs/protocol.md says what each means.
#ifndef PROTOCOL_WIRE_H
#define PROTOCOL_WIRE_H

#define WIRE_VERSION 1
#define WIRE_PROLOGUE "eccsoc/1"
#define WIRE_FRAGMENT_BYTES 240
#define WIRE_PLAINTEXT_BYTES 4096
#define WIRE_MESSAGE_BYTES 4112
#define WIRE_FINGERPRINT_BYTES 16
#define WIRE_MESSAGE_ID_BYTES 4
#define WIRE_FIRST_MESSAGE_ID 0x40000000u
#define WIRE_RESPONDER_CLOSE_NONCE 0xffffffffu

enum {
    TYPE_INFO = 0x01,
    TYPE_HELLO = 0x10,
    TYPE_FINISH,
    TYPE_DATA,
    TYPE_CONNECT,
    TYPE_SESSION,
    TYPE_STATE,
    TYPE_PING,
    TYPE_RECEIVE,
    TYPE_LOG,
    TYPE_PEERS,
    TYPE_ALLOW,
    TYPE_REVOKE,
    TYPE_CRASH,
    TYPE_FETCH,
    TYPE_ACKNOWLEDGE,
    TYPE_CLOSE,
    TYPE_GENERATE = 0x20,
    TYPE_LOAD,
    TYPE_PUBLIC_KEY,
    TYPE_ECDH,
    TYPE_WIPE,
    TYPE_SAMPLES,
    TYPE_MISSING = 0x7f,
    // A flag on the request's type.
    TYPE_REPLY = 0x80,
    TYPE_NOTICE = 0xfd,
    TYPE_MISSING_FROM_REPLIER = 0xfe,
    TYPE_ERROR = 0xff,
};

typedef enum {
    ERROR_NONE,
    ERROR_DAMAGED,
    ERROR_BAD_VERSION,
    ERROR_UNKNOWN_TYPE,
    ERROR_BAD_REQUEST,
    ERROR_TOO_LONG,
    ERROR_SELF_TEST,
    ERROR_NO_ENTROPY,
    ERROR_BAD_SLOT,
    ERROR_EMPTY_SLOT,
    ERROR_INVALID_PUBLIC_KEY,
    ERROR_ACCELERATOR,
    ERROR_NO_HANDSHAKE,
    ERROR_AUTHENTICATION,
    ERROR_NO_SESSION,
    ERROR_REPLAY,
    ERROR_INVALID_PRIVATE_KEY,
    ERROR_UNKNOWN_PEER,
    ERROR_STORAGE,
    ERROR_BUSY,
    ERROR_APP_STOPPED,
} wire_error;

// The payload of Noise's third message. INTENT_NONE stands for any other, an empty one too.
typedef enum { INTENT_NONE, INTENT_PAIRED, INTENT_PAIR } wire_intent;

// The detail of ERROR_BUSY.
enum { BUSY_HANDSHAKE, BUSY_SESSION };

typedef enum { NOTICE_STARTED = 1 } wire_notice;

typedef enum { APP_NODE = 1, APP_LAB } wire_app;

#endif
