import json

import pytest

# The bytes before and after the payload in each handshake message.
KEYS_AND_TAG = [(32, 0), (80, 16), (48, 16)]


@pytest.fixture(scope="module")
def transcript(vectors):
    cases = json.loads((vectors / "cacophony_25519_ChaChaPoly_BLAKE2s.json").read_text())["vectors"]
    (case,) = (case for case in cases if case["protocol_name"] == "Noise_XX_25519_ChaChaPoly_BLAKE2s")
    return case


@pytest.mark.parametrize("role", ["init", "resp"])
def test_cacophony_transcript(crypto_library, transcript, role):
    is_initiator = role == "init"
    crypto_library.slots = dict(
        enumerate(bytes.fromhex(transcript[f"{role}_{key}"]) for key in ("static", "ephemeral"))
    )
    messages = [
        (bytes.fromhex(message["payload"]), bytes.fromhex(message["ciphertext"]))
        for message in transcript["messages"]
    ]
    crypto_library.call("start", bytes.fromhex(transcript[f"{role}_prologue"]))

    for index, (keys_size, tag_size) in enumerate(KEYS_AND_TAG):
        payload, ciphertext = messages[index]
        if (index % 2 == 0) == is_initiator:
            assert (
                crypto_library.call(f"write_{index + 1}", bytes(keys_size) + payload + bytes(tag_size))
                == ciphertext
            )
        else:
            assert (
                crypto_library.call(f"read_{index + 1}", ciphertext)[keys_size : len(ciphertext) - tag_size]
                == payload
            )
    assert crypto_library.call("split", bytes([is_initiator])).hex() == transcript["handshake_hash"]

    assert len(messages) == 6
    for index, (payload, ciphertext) in enumerate(messages[3:]):
        if (index % 2 == 1) == is_initiator:
            assert crypto_library.call("seal", payload + bytes(16), index // 2) == ciphertext
        else:
            assert crypto_library.call("open", ciphertext, index // 2) == payload
