"""Holds every reply that a test gets against the OpenAPI file."""

import functools
import json
import re
import subprocess

import jsonschema


@functools.cache
def document(binary):
    """From the command, because the stack may be down. A test proves that it serves the same."""
    return json.loads(subprocess.run([binary, "reference", "openapi"], capture_output=True,
                                     check=True).stdout)


@functools.cache
def patterns(binary):
    """Paths without braces come first, as they do in the route tables."""
    templates = sorted(document(binary)["paths"], key=lambda template: template.count("{"))
    return [(re.compile(re.sub(r"\{\w+\}", "[^/]+", template)), template) for template in templates]


def find_template(binary, method, path):
    for pattern, template in patterns(binary):
        if pattern.fullmatch(path) and method in document(binary)["paths"][template]:
            return template
    return None


def inlined(schema, named):
    """Following references as it goes would be most of jsonschema's time."""
    if isinstance(schema, list):
        return [inlined(part, named) for part in schema]
    if not isinstance(schema, dict):
        return schema
    if "$ref" in schema:
        return inlined(named[schema["$ref"].rsplit("/", 1)[1]], named)
    return {key: inlined(value, named) for key, value in schema.items()}


@functools.cache
def validator(binary, schema_text):
    named = document(binary)["components"]["schemas"]
    return jsonschema.Draft202012Validator(inlined(json.loads(schema_text), named))


def check(stack, method, path, reply):
    template = find_template(stack.binary, method.lower(), path.split("?")[0])
    media_type = reply.headers.get("Content-Type", "")

    if media_type == "application/problem+json" and method != "HEAD":
        schema = {"$ref": "#/components/schemas/Problem"}
    elif template and reply.status < 300:
        responses = document(stack.binary)["paths"][template][method.lower()]["responses"]
        assert str(reply.status) in responses or media_type != "application/json", reply
        content = responses.get(str(reply.status), {}).get("content", {})
        assert (media_type == "application/json") == ("application/json" in content), reply
        schema = content.get("application/json", {}).get("schema")
    else:
        schema = None

    if schema is not None:
        for error in validator(stack.binary, json.dumps(schema)).iter_errors(reply.json):
            raise AssertionError(f"{reply} does not match OpenAPI at "
                                 f"{list(error.absolute_path)}: {error.message}")
