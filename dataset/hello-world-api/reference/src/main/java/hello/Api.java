package hello;

import com.fasterxml.jackson.annotation.JsonProperty;
import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import hello.Errors.Refusal;
import java.net.URI;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.springframework.http.ResponseEntity;
import org.springframework.web.bind.annotation.*;

@RestController
class Api {
    record User(int id, String name, String email) {}

    record Note(int id, @JsonProperty("user_id") int userId, String text, Set<String> tags) {}

    private static final Map<String, String> GREETINGS = Map.of("en", "Hello", "es", "Hola", "fr", "Bonjour");

    private final Map<String, User> users = new LinkedHashMap<>();
    private final Map<String, Note> notes = new LinkedHashMap<>();
    private int lastUser;
    private int lastNote;

    @GetMapping("/health")
    Object health() {
        return Map.of("status", "ok");
    }

    @GetMapping("/hello")
    Object hello(@RequestParam(defaultValue = "World") String name, @RequestParam Map<String, String> query) {
        String greeting = GREETINGS.get(query.getOrDefault("lang", "en"));
        if (greeting == null) {
            throw new Refusal(400, "lang must be one of en, es, fr");
        }
        return Map.of("message", greeting + ", " + name + "!");
    }

    @PostMapping("/users")
    synchronized Object createUser(@RequestBody(required = false) String body) {
        User user = store(lastUser + 1, Input.object(body));
        lastUser = user.id();
        return ResponseEntity.created(URI.create("/users/" + user.id())).body(user);
    }

    @GetMapping("/users")
    synchronized Object listUsers(@RequestParam Map<String, String> query) {
        int limit = Input.number("limit", query.getOrDefault("limit", "20"));
        int offset = Input.number("offset", query.getOrDefault("offset", "0"));
        String wanted = query.getOrDefault("q", "").toLowerCase();
        List<User> found = users.values().stream().filter(user -> user.name().toLowerCase().contains(wanted)).toList();
        return Map.of("users", found.stream().skip(offset).limit(limit).toList(), "total", found.size());
    }

    @GetMapping("/users/{key}")
    synchronized User user(@PathVariable String key) {
        return find(users, key, "user");
    }

    @PatchMapping("/users/{key}")
    synchronized User changeUser(@PathVariable String key, @RequestBody(required = false) String body) {
        User user = user(key);
        ObjectNode change = Input.object(body);
        return store(user.id(), change.objectNode().put("name", user.name()).put("email", user.email()).setAll(change));
    }

    @DeleteMapping("/users/{key}")
    synchronized Object deleteUser(@PathVariable String key) {
        int owner = user(key).id();
        notes.values().removeIf(note -> note.userId() == owner);
        users.remove(key);
        return ResponseEntity.noContent().build();
    }

    @PostMapping("/users/{key}/notes")
    synchronized Object createNote(@PathVariable String key, @RequestBody(required = false) String body) {
        int owner = user(key).id();
        JsonNode data = Input.object(body);
        Note note = new Note(lastNote + 1, owner, Input.text(data, "text", 280), Input.tags(data));
        notes.put(String.valueOf(++lastNote), note);
        return ResponseEntity.created(URI.create("/notes/" + note.id())).body(note);
    }

    @GetMapping("/users/{key}/notes")
    synchronized Object listNotes(@PathVariable String key, @RequestParam(required = false) String tag) {
        int owner = user(key).id();
        var own = notes.values().stream().filter(note -> note.userId() == owner);
        return Map.of("notes", own.filter(note -> tag == null || note.tags().contains(tag)).toList());
    }

    @GetMapping("/notes/{key}")
    synchronized Note note(@PathVariable String key) {
        return find(notes, key, "note");
    }

    @DeleteMapping("/notes/{key}")
    synchronized Object deleteNote(@PathVariable String key) {
        note(key);
        notes.remove(key);
        return ResponseEntity.noContent().build();
    }

    private User store(int id, JsonNode data) {
        User user = new User(id, Input.text(data, "name", 50), Input.text(data, "email", 100).toLowerCase());
        if (!user.email().matches("[^@ ]+@[^@ ]+")) {
            throw new Refusal(422, "email must be an address");
        }
        if (users.values().stream().anyMatch(other -> other.email().equals(user.email()) && other.id() != id)) {
            throw new Refusal(409, "email is taken");
        }
        users.put(String.valueOf(id), user);
        return user;
    }

    private static <T> T find(Map<String, T> table, String key, String what) {
        if (!table.containsKey(key)) {
            throw new Refusal(404, "no such " + what);
        }
        return table.get(key);
    }
}
