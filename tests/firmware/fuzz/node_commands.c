// Fuzzes a node's encrypted requests against a reference model of its nonce, peers, outbox and log.
#include "apps/node/log.h"
#include "apps/node/session.h"
#include "hardware.h"
#include "peer.h"
#include "storage/peers.h"
#include "storage/storage.h"

#define MAX_MESSAGES 32
#define RESERVE_MESSAGES 8
#define RESERVE_BYTES 256
#define PEER_COUNT 4
#define STATISTICS_BYTES 84

static noise_session keys;
static uint8_t peer_id[WIRE_FINGERPRINT_BYTES];
static bool is_connected, is_paired;
static uint32_t last_nonce;
static wire_message request, last_request, last_reply;

static uint8_t ids[MAX_PEERS * WIRE_FINGERPRINT_BYTES], text[LOG_BYTES + WIRE_MAX_PLAINTEXT_BYTES];
static size_t ids_size, text_size;
static uint32_t text_start;

// Each peer's part of the outbox. `message_id` is the oldest message's, or 0 until FETCH has shown it.
static struct queue {
    uint8_t fingerprint[WIRE_FINGERPRINT_BYTES], bytes[WIRE_MAX_PLAINTEXT_BYTES];
    size_t byte_count, message_count, sizes[MAX_MESSAGES];
    uint32_t message_id;
} queues[PEER_COUNT], *queue = queues;

static void remove_bytes(void *bytes, size_t *size, size_t offset, size_t length)
{
    *size -= length;
    memmove((uint8_t *)bytes + offset, (uint8_t *)bytes + offset + length, *size - offset);
}

static void remove_message(struct queue *source)
{
    if (source->message_count == 0)
        return;
    remove_bytes(source->bytes, &source->byte_count, 0, source->sizes[0]);
    memmove(source->sizes, source->sizes + 1, --source->message_count * sizeof *source->sizes);
    source->message_id = 0;
}

static bool has_space_for(size_t size)
{
    size_t byte_count = size, message_count = 1;
    for (size_t i = 0; i < PEER_COUNT; i++)
        byte_count += queues[i].byte_count, message_count += queues[i].message_count;
    return queue->byte_count + size <= sizeof queue->bytes && queue->message_count < MAX_MESSAGES &&
           byte_count <= WIRE_MAX_PLAINTEXT_BYTES + (is_connected ? RESERVE_BYTES : 0) &&
           message_count <= MAX_MESSAGES + (is_connected ? RESERVE_MESSAGES : 0);
}

static size_t find_offset(const uint8_t *id)
{
    size_t offset = 0;
    while (offset < ids_size && memcmp(ids + offset, id, WIRE_FINGERPRINT_BYTES) != 0)
        offset += WIRE_FINGERPRINT_BYTES;
    return offset;
}

static storage_state allow_peer(const uint8_t *id)
{
    if (find_offset(id) < ids_size)
        return STORAGE_OK;
    if (ids_size == sizeof ids)
        return STORAGE_FULL;
    memcpy(ids + ids_size, id, WIRE_FINGERPRINT_BYTES), ids_size += WIRE_FINGERPRINT_BYTES;
    return STORAGE_OK;
}

static storage_state revoke_peer(const uint8_t *id)
{
    if (find_offset(id) < ids_size)
        remove_bytes(ids, &ids_size, find_offset(id), WIRE_FINGERPRINT_BYTES);
    if (memcmp(id, peer_id, WIRE_FINGERPRINT_BYTES) == 0)
        is_connected = is_paired = false;
    for (size_t i = 0; i < PEER_COUNT; i++)
        while (queues[i].message_count > 0 && memcmp(queues[i].fingerprint, id, WIRE_FINGERPRINT_BYTES) == 0)
            remove_message(queues + i);
    return STORAGE_OK;
}

static void check_reply_bytes(const uint8_t *bytes, size_t size, size_t offset)
{
    assert(reply.size == offset + size + AEAD_TAG_BYTES && memcmp(reply.bytes + offset, bytes, size) == 0);
}

static void check_reply(uint8_t type, const uint8_t *plaintext, size_t size)
{
    if (type == TYPE_DATA) {
        check_reply_bytes(plaintext, size, 0);
    } else if (type == TYPE_PING) {
        check_reply_bytes(plaintext, 0, size > 0 ? STATISTICS_BYTES : 0);
    } else if (type == TYPE_RECEIVE || (type == TYPE_FETCH && queue->message_count == 0)) {
        check_reply_bytes(queue->bytes, queue->message_count ? queue->sizes[0] : 0, 0);
        remove_message(queue);
    } else if (type == TYPE_FETCH) {
        check_reply_bytes(queue->bytes, queue->sizes[0], WIRE_MESSAGE_ID_BYTES);
        assert(queue->message_id == 0 || memcmp(reply.bytes, &queue->message_id, WIRE_MESSAGE_ID_BYTES) == 0);
        memcpy(&queue->message_id, reply.bytes, WIRE_MESSAGE_ID_BYTES);
        assert(queue->message_id >= WIRE_FIRST_MESSAGE_ID);
    } else if (type == TYPE_ACKNOWLEDGE || type == TYPE_CLOSE) {
        check_reply_bytes(plaintext, 0, 0);
        if (queue->message_id && size == WIRE_MESSAGE_ID_BYTES && memcmp(plaintext, &queue->message_id, size) == 0)
            remove_message(queue);
        is_connected = type != TYPE_CLOSE;
    } else if (type == TYPE_LOG) {
        uint32_t position = text_start;
        memcpy(&position, plaintext, size == sizeof position ? size : 0);
        size_t skipped_size = position - text_start <= text_size ? position - text_start : 0;
        assert(memcmp(reply.bytes, &(uint32_t){text_start + skipped_size}, sizeof position) == 0);
        check_reply_bytes(text + skipped_size, text_size - skipped_size, sizeof position);
    } else if (type == TYPE_PEERS) {
        check_reply_bytes(ids, ids_size, 0);
    } else if (size != WIRE_FINGERPRINT_BYTES) {
        check_reply_bytes((uint8_t[]){ERROR_BAD_REQUEST, 0}, 2, 0);
    } else {
        storage_state state = type == TYPE_ALLOW ? allow_peer(plaintext) : revoke_peer(plaintext);
        check_reply_bytes((uint8_t[]){state ? ERROR_STORAGE : 0, state}, 2, 0);
    }
}

static bool is_same_message(const wire_message *a, const wire_message *b)
{
    // memcmp is avoided, because libFuzzer would extract AEAD tags from its arguments.
    uint8_t difference = a->type != b->type || a->nonce != b->nonce || a->size != b->size;
    for (size_t i = 0; !difference && i < a->size; i++)
        difference = a->bytes[i] ^ b->bytes[i];
    return !difference;
}

static uint8_t get_label(uint8_t type)
{
    return type == TYPE_DATA ? 0 : type;
}

static uint8_t choose_type(void)
{
    static const uint8_t types[] = {TYPE_DATA,  TYPE_PING,   TYPE_RECEIVE, TYPE_LOG,         TYPE_PEERS,
                                    TYPE_ALLOW, TYPE_REVOKE, TYPE_FETCH,   TYPE_ACKNOWLEDGE, TYPE_CLOSE};
    return types[choose_below(sizeof types)];
}

static size_t choose_plaintext(uint8_t *plaintext, uint8_t type)
{
    if (type == TYPE_DATA || choose_rare())
        return choose_payload(plaintext, WIRE_MAX_PLAINTEXT_BYTES);
    if (type == TYPE_ACKNOWLEDGE || type == TYPE_CLOSE) {
        memcpy(plaintext, &(uint32_t){queue->message_id - choose_rare()}, WIRE_MESSAGE_ID_BYTES);
        return WIRE_MESSAGE_ID_BYTES;
    }
    memcpy(plaintext, choose_rare() ? queues[choose_below(PEER_COUNT)].fingerprint : peer_id, WIRE_FINGERPRINT_BYTES);
    plaintext[0] ^= choose_below(32);
    if (type == TYPE_LOG)
        memcpy(plaintext, &(uint32_t){text_start + choose_below(2 * LOG_BYTES) - 16}, 4);
    return type == TYPE_ALLOW || type == TYPE_REVOKE ? WIRE_FINGERPRINT_BYTES : type == TYPE_LOG ? 4 : 0;
}

static void send_encrypted(void)
{
    static uint8_t plaintext[WIRE_MAX_PLAINTEXT_BYTES];
    uint8_t type = choose_type();
    size_t size = choose_plaintext(plaintext, type);
    uint32_t nonce = choose_rare() ? last_nonce + choose_word() : last_nonce + 1;
    memcpy(request.bytes, plaintext, size);
    noise_seal(request.bytes, size, &keys, nonce, get_label(type));
    request.type = choose_rare() ? choose_type() : type, request.nonce = nonce + choose_rare();
    request.size = size + AEAD_TAG_BYTES;
    bool is_authentic = !maybe_tamper(&request) && request.type == type && request.nonce == nonce;

    unsigned old_call_count = application_call_count, old_write_count = flash.write_count;
    wire_send(&request);
    if (!is_authentic || !is_connected || nonce <= last_nonce ||
        (!is_paired && type > TYPE_PING && type != TYPE_CLOSE)) {
        // Retransmitting the stored reply reveals nothing new.
        assert(reply.type == TYPE_ERROR || reply.type == TYPE_MISSING_REQUEST || is_same_message(&reply, &last_reply));
        assert(application_call_count == old_call_count && flash.write_count == old_write_count);
        return;
    }
    // The fragments of an oversized DATA request block those of a command.
    if (reply.type == TYPE_MISSING_REQUEST && type != TYPE_DATA && request.size > WIRE_FRAGMENT_BYTES)
        return;
    last_nonce = nonce, last_request = request, last_reply = reply;
    assert(application_call_count == old_call_count + (is_paired && type == TYPE_DATA));
    assert(reply.type == (type | WIRE_REPLY_FLAG));
    assert(noise_open(reply.bytes, reply.size, &keys, nonce, get_label(type)));
    check_reply(type, plaintext, size);
}

static void retransmit_request(void)
{
    unsigned old_call_count = application_call_count;
    wire_send(&last_request);
    assert(is_same_message(&reply, &last_reply) && application_call_count == old_call_count);
}

static void connect_peer(void)
{
    noise_session new_keys;
    uint8_t peer_index = choose_below(PEER_COUNT), intent = choose_below(3);
    if (!peer_connect(&new_keys, peer_index, intent))
        return;
    queue = queues + peer_index;
    memcpy(queue->fingerprint, peer.fingerprint, WIRE_FINGERPRINT_BYTES);
    memcpy(peer_id, peer.fingerprint, WIRE_FINGERPRINT_BYTES);
    if (intent == INTENT_PAIR)
        assert(allow_peer(peer_id) == STORAGE_OK);
    keys = new_keys, is_connected = true, is_paired = find_offset(peer_id) < ids_size;
    last_nonce = 0, last_request.type = 0;
}

static void call_application_api(void)
{
    size_t size = choose_payload(request.bytes, WIRE_MAX_PLAINTEXT_BYTES);
    if (choose_below(2)) {
        log_write(request.bytes, size);
        memcpy(text + text_size, request.bytes, size), text_size += size;
        size_t evicted_size = text_size > LOG_BYTES ? text_size - LOG_BYTES : 0;
        remove_bytes(text, &text_size, 0, evicted_size), text_start += evicted_size;
    } else {
        bool should_fit = is_paired && size > 0 && has_space_for(size);
        assert(session_queue_message(request.bytes, size) == should_fit);
        if (should_fit) {
            memcpy(queue->bytes + queue->byte_count, request.bytes, size);
            queue->byte_count += size, queue->sizes[queue->message_count++] = size;
        }
    }
    board_feed(NULL, 0);
}

void fuzz_node_commands(void)
{
    board_boot(node_main);
    text_start = log_get_end_position();
    while (has_input_left()) {
        unsigned action = choose_below(16);
        if (action == 0 || board.session_count == 0)
            connect_peer();
        else if (action == 1 && last_request.type)
            retransmit_request();
        else if (action == 2)
            wire_request(choose_below(2) ? TYPE_INFO : TYPE_SESSION + choose_below(2), "", choose_rare());
        else if (action < 6)
            call_application_api();
        else
            send_encrypted();
        assert(board.is_connected == is_connected);
        assert(peers_get_count() * WIRE_FINGERPRINT_BYTES == ids_size);
    }
}
