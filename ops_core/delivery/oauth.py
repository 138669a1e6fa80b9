"""An access token for the mail server, by OAuth2's client credentials grant (RFC 6749, section 4.4)."""

from pydantic import SecretStr

from ops_core.config.email import OAuth
from ops_core.sources.http import Request, fetch, json_object


def access_token(oauth: OAuth, client_secret: SecretStr, deadline_seconds: float) -> SecretStr:
    form = {
        "grant_type": "client_credentials",
        "client_id": oauth.client_id,
        "client_secret": client_secret.get_secret_value(),
        "scope": oauth.scope,
    }
    return fetch(Request(oauth.token_url, deadline_seconds, form=form), _token)


def _token(body: bytes) -> SecretStr:
    token = json_object(body).get("access_token")
    if not isinstance(token, str):
        raise ValueError("a reply with no access token")
    return SecretStr(token)
