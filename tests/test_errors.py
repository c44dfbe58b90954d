import pytest

from picasso.errors import FormatError


@pytest.mark.parametrize("quoted", ["A" * 5000, repr("two words\n" * 500), repr("it's " * 500)])
def test_a_message_quotes_little_of_a_long_input(quoted):
    for error in (
        FormatError(f"{quoted}: is wrong; mend it"),
        FormatError("is wrong; mend it").about(quoted),
    ):
        assert len(str(error)) < 200
        assert str(error).startswith(quoted[:30]) and str(error).endswith(": is wrong; mend it")


def test_a_long_message_of_our_own_words_is_kept_whole():
    message = "the client's take 'a' is bad; " * 20
    assert str(FormatError(message)) == message
