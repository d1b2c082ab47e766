#include "pipe.h"

#include <assert.h>
#include <stdio.h>
#include <stdlib.h>

void pipe_send(const void *bytes, size_t size)
{
    fwrite(&(uint32_t){size}, 4, 1, stdout);
    fwrite(bytes, 1, size, stdout);
}

static uint32_t receive_size(void)
{
    uint32_t size;
    fflush(stdout);
    if (fread(&size, 4, 1, stdin) != 1)
        _Exit(EXIT_SUCCESS);
    return size;
}

blob pipe_receive(void)
{
    size_t size = receive_size();
    blob received = {malloc(size), size};
    assert(fread(received.bytes, 1, size, stdin) == size);
    return received;
}

void pipe_receive_into(void *bytes, size_t size)
{
    assert(receive_size() == size && fread(bytes, 1, size, stdin) == size);
}

uint32_t pipe_receive_number(void)
{
    uint32_t number;
    pipe_receive_into(&number, sizeof number);
    return number;
}
