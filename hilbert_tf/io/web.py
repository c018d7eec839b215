"""Reading from a web address, with a time limit and the true cause of a failure."""

import contextlib
from collections.abc import Iterator
from typing import IO

from hilbert_tf.errors import HilbertError

TIMEOUT_SECONDS = 60  # of silence, however long the whole download takes

_TRY_AGAIN = "Try again, or download the file and pass its path."


def is_address(name: str) -> bool:
    return name.lower().startswith(("http://", "https://"))


@contextlib.contextmanager
def download(url: str) -> Iterator[IO[bytes]]:
    """The body of the answer, as a stream.

    Raises:
        HilbertError: If the server cannot be reached, refuses, falls silent or breaks off.
    """
    import requests  # these are slow to import, and most runs read no URL
    import smart_open
    import urllib3

    transport = {"timeout": TIMEOUT_SECONDS}
    try:
        with smart_open.open(url, "rb", compression="disable", transport_params=transport) as body:
            yield body
        return
    except requests.HTTPError as error:
        assert error.response is not None
        cause = _refusal(error.response.status_code, error.response.reason)
    except (requests.Timeout, urllib3.exceptions.TimeoutError):
        cause = f"the server sent nothing for {TIMEOUT_SECONDS} seconds. {_TRY_AGAIN}"
    except requests.exceptions.SSLError as error:
        cause = f"no secure connection could be made ({error}). Check the server's certificate."
    except requests.ConnectionError:
        cause = "the server cannot be reached, or hung up. Check the address and your connection."
    except urllib3.exceptions.HTTPError:
        cause = f"the connection dropped before the file's end. {_TRY_AGAIN}"
    except requests.RequestException as error:
        cause = f"{error}. Check the address."
    raise HilbertError(f"Cannot read {url}: {cause}")


def _refusal(status: int, reason: str) -> str:
    if status in (401, 403):
        remedy = "It needs a login: download the file, and pass its path."
    elif status in (408, 429) or status >= 500:
        remedy = "The fault is the server's, so try again later."
    else:
        remedy = "Check the address."
    return f"the server answered {status} {reason}. {remedy}"
