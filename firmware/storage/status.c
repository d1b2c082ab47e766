#include "storage/status.h"

static storage_state current_state = STORAGE_NO_KEY;
static bool has_foreign_data;

storage_state storage_get_state(void)
{
    return current_state;
}

bool storage_has_foreign_data(void)
{
    return has_foreign_data;
}

void storage_set_state(storage_state state)
{
    current_state = state;
}

void storage_set_foreign_data(bool is_present)
{
    has_foreign_data = is_present;
}

record_state storage_check_ownership(record_kind kind)
{
    record_state state = record_check_ownership(kind);
    has_foreign_data |= state == RECORD_FOREIGN;
    return state;
}

storage_state storage_convert_error(record_state error)
{
    switch (error) {
    case RECORD_NEWER:
        return STORAGE_NEWER_VERSION;
    case RECORD_NO_FLASH:
        return STORAGE_NO_FLASH;
    case RECORD_FOREIGN:
        return STORAGE_FOREIGN_DATA;
    default:
        return STORAGE_DAMAGED;
    }
}
