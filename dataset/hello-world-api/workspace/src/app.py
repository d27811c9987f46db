"""Greetings, users and their notes, kept in memory."""

import itertools
import os
import re

from flask import Flask, abort, request
from werkzeug.exceptions import HTTPException

GREETINGS = {"en": "Hello", "es": "Hola", "fr": "Bonjour"}

app = Flask(__name__)
users, notes = {}, {}
user_ids, note_ids = itertools.count(1), itertools.count(1)


@app.errorhandler(HTTPException)
def as_json(error):
    is_ours = error.description != type(error).description
    return {"error": error.description if is_ours else error.name.lower()}, error.code


def body():
    data = request.get_json(silent=True)
    if not isinstance(data, dict):
        abort(400, "the body must be a JSON object")
    return data


def text(data, field, longest):
    value = data.get(field)
    if not isinstance(value, str) or not 1 <= len(value.strip()) <= longest:
        abort(422, f"{field} must be text of 1 to {longest} characters")
    return value.strip()


def email(data, owner=None):
    address = text(data, "email", 100).lower()
    if not re.fullmatch(r"[^@ ]+@[^@ ]+", address):
        abort(422, "email must be an address")
    if any(user["email"] == address and user is not owner for user in users.values()):
        abort(409, "email is taken")
    return address


def number(name, default):
    value = request.args.get(name, default)
    if not re.fullmatch("[0-9]{1,6}", value):
        abort(400, f"{name} must be a whole number")
    return int(value)


def find(table, key, what):
    return table.get(key) or abort(404, f"no such {what}")


@app.get("/health")
def health():
    return {"status": "ok"}


@app.get("/hello")
def hello():
    greeting = GREETINGS.get(request.args.get("lang", "en")) or abort(400, "lang must be one of en, es, fr")
    return {"message": f"{greeting}, {request.args.get('name') or 'World'}!"}


@app.post("/users")
def create_user():
    data = body()
    user = {"name": text(data, "name", 50), "email": email(data), "id": next(user_ids)}
    users[str(user["id"])] = user
    return user, 201, {"Location": f"/users/{user['id']}"}


@app.get("/users")
def list_users():
    limit, offset = number("limit", "20"), number("offset", "0")
    found = [user for user in users.values() if request.args.get("q", "").lower() in user["name"].lower()]
    return {"users": found[offset : offset + limit], "total": len(found)}


@app.get("/users/<key>")
def get_user(key):
    return find(users, key, "user")


@app.patch("/users/<key>")
def change_user(key):
    user = find(users, key, "user")
    data = user | body()
    user.update(name=text(data, "name", 50), email=email(data, user))
    return user


@app.delete("/users/<key>")
def delete_user(key):
    for note in notes_of(key):
        del notes[str(note["id"])]
    del users[key]
    return "", 204


def notes_of(key):
    owner = find(users, key, "user")["id"]
    return [note for note in notes.values() if note["user_id"] == owner]


@app.post("/users/<key>/notes")
def create_note(key):
    user, data = find(users, key, "user"), body()
    content, tags = text(data, "text", 280), data.get("tags", [])
    if not isinstance(tags, list) or not all(isinstance(tag, str) for tag in tags):
        abort(422, "tags must be a list of text")
    note = {"id": next(note_ids), "user_id": user["id"], "text": content, "tags": sorted(set(tags))}
    notes[str(note["id"])] = note
    return note, 201, {"Location": f"/notes/{note['id']}"}


@app.get("/users/<key>/notes")
def list_notes(key):
    tag = request.args.get("tag")
    return {"notes": [note for note in notes_of(key) if tag is None or tag in note["tags"]]}


@app.get("/notes/<key>")
def get_note(key):
    return find(notes, key, "note")


@app.delete("/notes/<key>")
def delete_note(key):
    find(notes, key, "note")
    del notes[key]
    return "", 204


if __name__ == "__main__":
    app.run(port=int(os.environ.get("SERVER_PORT", "3000")), threaded=False)
