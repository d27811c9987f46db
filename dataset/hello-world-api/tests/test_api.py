import itertools

import pytest
import requests

serial = itertools.count()


@pytest.fixture
def call(api_base_url):
    """Sends a request, and gives the status code and the JSON that came back."""

    def send(method, path, body=None):
        response = requests.request(method, api_base_url + path, json=body, timeout=30)
        return response.status_code, response.json() if response.content else None

    return send


def fresh(name="Ada"):
    return {"name": name, "email": f"user{next(serial)}@example.org"}


@pytest.fixture
def user(call):
    return call("POST", "/users", fresh())[1]


@pytest.fixture
def note(call, user):
    return call("POST", f"/users/{user['id']}/notes", {"text": "buy milk", "tags": ["home"]})[1]


def test_health(call):
    assert call("GET", "/health") == (200, {"status": "ok"})


@pytest.mark.parametrize(
    ("query", "message"),
    [("", "Hello, World!"), ("?name=", "Hello, World!"), ("?name=Zo%C3%AB&lang=fr", "Bonjour, Zoë!")],
    ids=["plain", "empty", "french"],
)
def test_hello(call, query, message):
    assert call("GET", f"/hello{query}") == (200, {"message": message})


def test_hello_in_an_unknown_language(call):
    assert call("GET", "/hello?lang=xx") == (400, {"error": "lang must be one of en, es, fr"})


def test_unknown_path(call):
    assert call("GET", "/nowhere") == (404, {"error": "not found"})


def test_wrong_method(call):
    assert call("DELETE", "/health") == (405, {"error": "method not allowed"})


def test_create_user(api_base_url):
    response = requests.post(f"{api_base_url}/users", json={"name": " Bo ", "email": "Bo@Example.org"}, timeout=30)
    key = response.json()["id"]
    assert (response.status_code, response.json()) == (201, {"id": key, "name": "Bo", "email": "bo@example.org"})
    assert response.headers["Location"] == f"/users/{key}"


@pytest.mark.parametrize("name", [None, 7, "  ", "x" * 51], ids=["null", "number", "blank", "long"])
def test_create_user_with_a_bad_name(call, name):
    assert call("POST", "/users", fresh(name)) == (422, {"error": "name must be text of 1 to 50 characters"})


def test_create_user_with_a_bad_email(call):
    assert call("POST", "/users", {"name": "Cy", "email": "cy"}) == (422, {"error": "email must be an address"})


def test_create_user_with_a_taken_email(call, user):
    assert call("POST", "/users", {"name": "Di", "email": user["email"].upper()}) == (409, {"error": "email is taken"})


@pytest.mark.parametrize("content", ["{", "[]", ""], ids=["broken", "list", "empty"])
def test_a_body_that_is_no_object(api_base_url, content):
    response = requests.post(f"{api_base_url}/users", content, headers={"Content-Type": "application/json"}, timeout=30)
    assert (response.status_code, response.json()) == (400, {"error": "the body must be a JSON object"})


def test_get_user(call, user):
    assert call("GET", f"/users/{user['id']}") == (200, user)


@pytest.mark.parametrize("path", ["/users/999999", "/users/abc", "/users/999999/notes"])
def test_missing_user(call, path):
    assert call("GET", path) == (404, {"error": "no such user"})


def test_search_and_paging(call):
    made = [call("POST", "/users", fresh(f"Paged {n}"))[1] for n in range(4)]
    assert call("GET", "/users?q=pAGED&offset=1&limit=2") == (200, {"users": made[1:3], "total": 4})


def test_bad_paging(call):
    assert call("GET", "/users?limit=-1") == (400, {"error": "limit must be a whole number"})


def test_change_user(call, user):
    assert call("PATCH", f"/users/{user['id']}", {"name": "Eve", "id": 0}) == (200, user | {"name": "Eve"})


def test_a_refused_change_changes_nothing(call, user):
    other = call("POST", "/users", fresh())[1]
    change = {"name": "Flo", "email": other["email"]}
    assert call("PATCH", f"/users/{user['id']}", change) == (409, {"error": "email is taken"})
    assert call("GET", f"/users/{user['id']}") == (200, user)


def test_delete_user_and_their_notes(call, user, note):
    assert call("DELETE", f"/users/{user['id']}") == (204, None)
    assert call("GET", f"/users/{user['id']}") == (404, {"error": "no such user"})
    assert call("GET", f"/notes/{note['id']}") == (404, {"error": "no such note"})


def test_create_note(call, user):
    status, made = call("POST", f"/users/{user['id']}/notes", {"text": "call back", "tags": ["work", "late", "work"]})
    assert (status, made) == (
        201,
        {"id": made["id"], "user_id": user["id"], "text": "call back", "tags": ["late", "work"]},
    )


@pytest.mark.parametrize("tags", ["home", [1], None], ids=["text", "numbers", "null"])
def test_create_note_with_bad_tags(call, user, tags):
    answer = call("POST", f"/users/{user['id']}/notes", {"text": "a", "tags": tags})
    assert answer == (422, {"error": "tags must be a list of text"})


def test_notes_by_tag(call, user, note):
    untagged = call("POST", f"/users/{user['id']}/notes", {"text": "no tags"})[1]
    assert call("GET", f"/users/{user['id']}/notes") == (200, {"notes": [note, untagged]})
    assert call("GET", f"/users/{user['id']}/notes?tag=home") == (200, {"notes": [note]})


def test_delete_note(call, note):
    assert call("GET", f"/notes/{note['id']}") == (200, note)
    assert call("DELETE", f"/notes/{note['id']}") == (204, None)
    assert call("DELETE", f"/notes/{note['id']}") == (404, {"error": "no such note"})
