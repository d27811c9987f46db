package hello;

import com.fasterxml.jackson.core.JsonProcessingException;
import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import com.fasterxml.jackson.databind.node.ObjectNode;
import hello.Errors.Refusal;
import java.util.Set;
import java.util.TreeSet;

/** Checks of what a request holds. */
final class Input {
    private static final ObjectMapper JSON = new ObjectMapper();

    static ObjectNode object(String body) {
        try {
            if (body != null && JSON.readTree(body) instanceof ObjectNode data) {
                return data;
            }
        } catch (JsonProcessingException broken) {
            // Refused below, like any other body that is no object.
        }
        throw new Refusal(400, "the body must be a JSON object");
    }

    static String text(JsonNode data, String field, int longest) {
        String value = data.path(field).isTextual() ? data.get(field).asText().strip() : "";
        if (value.isEmpty() || value.codePoints().count() > longest) {
            throw new Refusal(422, field + " must be text of 1 to " + longest + " characters");
        }
        return value;
    }

    static Set<String> tags(JsonNode data) {
        Set<String> tags = new TreeSet<>();
        boolean valid = !data.has("tags") || data.get("tags").isArray();
        for (JsonNode tag : data.path("tags")) {
            valid &= tag.isTextual();
            tags.add(tag.asText());
        }
        if (!valid) {
            throw new Refusal(422, "tags must be a list of text");
        }
        return tags;
    }

    static int number(String name, String value) {
        if (!value.matches("[0-9]{1,6}")) {
            throw new Refusal(400, name + " must be a whole number");
        }
        return Integer.parseInt(value);
    }
}
