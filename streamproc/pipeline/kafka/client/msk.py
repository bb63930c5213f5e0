"""Logs in to Amazon MSK by IAM, with AWS's own signer."""

import os
import re
from collections.abc import Mapping
from typing import Any

from streamproc.errors import StreamprocError

MECHANISM = "AWS_MSK_IAM"  # as Java's clients call it
_NAMES = ("sasl.mechanism", "sasl.mechanisms")
_REGION = re.compile(r"\.kafka(?:-serverless)?\.([a-z0-9-]+)\.amazonaws\.com")


def with_iam_login(servers: str, settings: Mapping[str, Any]) -> dict[str, Any]:
    """The settings for librdkafka, which does not know that mechanism by name.

    Blocks while the credentials are found, and raises StreamprocError if there are none.
    """
    if MECHANISM not in map(settings.get, _NAMES):
        return dict(settings)
    try:
        from aws_msk_iam_sasl_signer import MSKAuthTokenProvider
    except ImportError:
        raise StreamprocError(f"{MECHANISM} needs AWS's signer: install streamproc[msk].") from None
    named = [*_REGION.findall(servers), *map(os.environ.get, ("AWS_REGION", "AWS_DEFAULT_REGION"))]
    if not (region := next(filter(None, named), None)):
        raise StreamprocError("The brokers' names do not show their region: set AWS_REGION.")

    def token(_: str | None = None) -> tuple[str, float]:
        signed, expiry_ms = MSKAuthTokenProvider.generate_auth_token(region)
        return signed, expiry_ms / 1000

    try:
        token()
    except Exception as error:  # the signer has no error class of its own
        raise StreamprocError(
            f"Cannot log in to MSK: no usable AWS credentials ({error})."
        ) from None
    others = {name: value for name, value in settings.items() if name not in _NAMES}
    return {
        "security.protocol": "SASL_SSL",
        **others,
        "sasl.mechanism": "OAUTHBEARER",
        "oauth_cb": token,
    }
