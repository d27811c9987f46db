"""Asking a model: an external command, or an OpenAI-compatible endpoint. Every answer is stored and paid for once."""

import os
import subprocess
from dataclasses import replace
from pathlib import Path

from benchgraph import processes, records, trees
from benchgraph.errors import CheckFailed, InfrastructureError, InputError
from benchgraph.specs.profile import ModelFields, words


def unconfigured(model: ModelFields) -> tuple[str, str] | None:
    """The cause and the remedy, if no model can be asked."""
    if model.model_provider == "openai":
        return None if model.model_name else ("model_provider openai needs model_name", "Name the model.")
    if not model.model_command:
        return "no model is configured", "Set model_command, or model_provider: openai with model_name."
    return None


def ask(model: ModelFields, prompt: str, answers: Path, sample: int = 0) -> str:
    """`answers` is `artifacts/NAME/model_answers`, which no step owns and no clean deletes."""
    asked = replace(model, model_timeout_seconds=0, model_max_output_chars=0)
    stored = answers / f"{records.digest((asked, prompt, sample))[:32]}.txt"
    if not stored.exists():
        if problem := unconfigured(model):
            raise InputError(*problem)
        text = (
            _endpoint(model, prompt)
            if model.model_provider == "openai"
            else _command(model, prompt, answers.parents[2])
        )
        records.replace(stored, text.encode(errors="replace"))
    answer = stored.read_bytes().decode()
    if len(answer) > model.model_max_output_chars:
        cause = f"the model's answer has {len(answer):,} characters"
        raise CheckFailed(cause, "Raise model_max_output_chars, or delete the stored answer to ask again.", stored)
    return answer


def _command(model: ModelFields, prompt: str, workspace: Path) -> str:
    argv = words(model.model_command or ())
    with trees.scratch() as scratch:
        env = {
            **os.environ,
            "PBGEN_MODEL_NAME": model.model_name or "",
            "PBGEN_MODEL_TEMPERATURE": f"{model.model_temperature:g}",
            "PBGEN_MODEL_TIMEOUT_SECONDS": f"{model.model_timeout_seconds:g}",
            "PBGEN_MODEL_MAX_OUTPUT_CHARS": str(model.model_max_output_chars),
            "PBGEN_MODEL_METADATA_PATH": str(scratch / "metadata.json"),
        }
        try:
            done = processes.run(argv, workspace, env, prompt.encode(), model.model_timeout_seconds)
        except subprocess.TimeoutExpired:
            cause = f"model_command gave no answer in {model.model_timeout_seconds:g} s"
            raise InfrastructureError(cause, "Raise model_timeout_seconds.") from None
        except OSError as error:
            raise InputError(f"model_command cannot start: {error}", "Paths are relative to the workspace.") from None
    if done.returncode:
        said = done.stderr.decode(errors="replace")[-1000:]
        raise InfrastructureError(
            f"model_command ended with code {done.returncode}:\n{said}", "Run it again once it works."
        )
    return done.stdout.decode("utf-8-sig", errors="replace")


def _endpoint(model: ModelFields, prompt: str) -> str:
    import openai

    if not (key := os.environ.get("OPENAI_API_KEY")):
        raise InputError("OPENAI_API_KEY is not set", "Set it; any text will do for a server that checks none.")
    try:
        with openai.OpenAI(base_url=model.model_base_url, timeout=model.model_timeout_seconds) as client:
            reply = client.chat.completions.create(
                model=model.model_name or "",
                messages=[{"role": "user", "content": prompt}],
                temperature=model.model_temperature,
            )
        return reply.choices[0].message.content or ""
    except (openai.OpenAIError, AttributeError, IndexError, TypeError) as error:
        cause = f"the model endpoint failed: {str(error).replace(key, '[key]')[:500]}"
        raise InfrastructureError(cause, "Check model_base_url, model_name and the key.") from None
