from urllib.parse import quote

import pytest
from hypothesis import given
from hypothesis import strategies as st

from modsift.core.urls import check_fetched, split_password


@pytest.mark.parametrize(
    "name", ["author", "keyword", "author_id", "sort_key", "design", "passage", "tokenizer"]
)
def test_an_ordinary_parameter_is_no_credential(name):
    assert check_fetched(url := f"https://example.org/a.csv?{name}=x") == url


@pytest.mark.parametrize(
    "url",
    [
        *(
            f"https://example.org/a.csv?{name}=sesame"
            for name in ("key", "apiKey", "api_key", "auth", "access_token", "X-Amz-Signature")
        ),
        "postgresql://me:sesame@localhost/forum",
        "postgresql://localhost/forum?password=sesame",
        "mssql+pyodbc:///?odbc_connect=UID%3Dme%3BPWD%3Dsesame",
    ],
)
def test_a_credential_is_refused_and_not_repeated(url):
    with pytest.raises(ValueError, match="holds a credential") as error:
        check_fetched(url)
    assert "sesame" not in str(error.value)


@given(st.text(st.sampled_from("ab1@:/?#& é"), min_size=1), st.booleans())
def test_a_password_comes_off_whole_whether_or_not_it_is_escaped(password, escape):
    typed = quote(password, safe="") if escape else password
    url = f"postgresql://me:{typed}@localhost:5432/forum?sslmode=require"
    assert split_password(url) == ("postgresql://me@localhost:5432/forum?sslmode=require", password)


def test_a_url_without_a_password_stays():
    assert split_password(url := "postgresql://me@localhost:5432/forum") == (url, None)
    assert split_password(f"{url}?password=sesame") == (url, "sesame")
