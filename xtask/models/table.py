"""Prints stdlib/models.tsv, from the facts in litellm, genai-prices and Pydantic AI."""

import json
import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from importlib import metadata
from typing import Any

from genai_prices import data as genai
from genai_prices.types import ModelInfo
from pydantic_ai.profiles.anthropic import anthropic_model_profile
from pydantic_ai.profiles.google import google_model_profile
from pydantic_ai.profiles.grok import grok_model_profile
from pydantic_ai.providers import _model_deprecations as deprecations
from pydantic_ai.providers.deepseek import DeepSeekProvider
from pydantic_ai.providers.openai import OpenAIProvider

Facts = Mapping[str, Any]
Rates = tuple[float, float, float, float]
# The rates for a prompt of more than so many tokens. The first is for any prompt.
Tiers = list[tuple[int, Rates]]

# Our name for each provider, and its names in litellm and in genai-prices.
PROVIDERS = {
    "anthropic": ("anthropic", "anthropic"),
    "azure": ("azure", None),
    "bedrock": ("bedrock_mantle", None),
    "dashscope": ("dashscope", None),
    "deepseek": ("deepseek", "deepseek"),
    "gemini": ("gemini", None),
    "groq": ("groq", None),
    "mistral": ("mistral", None),
    "moonshot": ("moonshot", "moonshotai"),
    "openai": ("openai", "openai"),
    "openrouter": ("openrouter", "openrouter"),
    "xai": ("xai", None),
}
# OpenRouter lists a thousand models. These are the makers whose models the table holds.
ROUTED = re.compile(r"(anthropic|deepseek|google|mistralai|moonshotai|openai|qwen|x-ai|z-ai)/[^:]+")
# Not for chat, or priced by region.
LEFT_OUT = re.compile(
    r"audio|realtime|embed|tts|transcribe|image|lyria|moderation|^ft:|^container$"
    r"|^(us|eu|global|global-standard|[a-z]{2}(-gov)?-[a-z]+-\d)/"
)
ENDS = {
    "anthropic": deprecations.ANTHROPIC_MODEL_DEPRECATIONS,
    "openai": deprecations.OPENAI_MODEL_DEPRECATIONS,
}
EFFORTS = ("none", "minimal", "low", "medium", "high", "xhigh", "max")
LITELLM_RATES = (
    "input_cost_per_token",
    "output_cost_per_token",
    "cache_read_input_token_cost",
    "cache_creation_input_token_cost",
)
GENAI_RATES = ("input_mtok", "output_mtok", "cache_read_mtok", "cache_write_mtok")


@dataclass(frozen=True)
class Row:
    window: int
    tiers: Tiers
    facts: Facts


def rates(given: list[float | None]) -> Rates | None:
    """A cache with no rate of its own costs what any input does."""
    fresh, output, read, write = given
    if not fresh or not output:
        return None
    return fresh, output, min(read or fresh, fresh), max(write or fresh, fresh)


def litellm_tiers(facts: Facts) -> Tiers:
    def of(source: Facts, suffix: str = "") -> Rates | None:
        found = [source.get(key + suffix) or source.get(key) for key in LITELLM_RATES]
        # A request cannot know how much of its reply will be reasoning.
        found[1] = max(found[1] or 0, source.get("output_cost_per_reasoning_token", 0))
        return rates([rate and rate * 1e6 for rate in found])

    if "tiered_pricing" in facts:
        tiers = [(int(tier["range"][0]), of(tier)) for tier in facts["tiered_pricing"]]
    else:
        steps = (re.fullmatch(r"input_cost_per_token(_above_(\d+)k_tokens)", key) for key in facts)
        tiers = [(0, of(facts))] + [(int(m[2]) * 1000, of(facts, m[1])) for m in steps if m]
    return sorted((above, found) for above, found in tiers if found)


def genai_tiers(model: ModelInfo) -> Tiers:
    """Where the price depends on the hour, this is the dearest."""
    today = datetime.now(UTC).replace(minute=0)
    hourly = [model.get_prices(today.replace(hour=hour)) for hour in range(24)]

    def at(price: object, key: str, above: int) -> float:
        rate = getattr(price, key, None)
        reached = [tier.price for tier in getattr(rate, "tiers", []) if tier.start <= above]
        return float(reached[-1] if reached else getattr(rate, "base", rate) or 0)

    starts = {0} | {tier.start for tier in getattr(hourly[0].input_mtok, "tiers", [])}
    tiers = [
        (above, rates([max(at(price, key, above) for price in hourly) for key in GENAI_RATES]))
        for above in sorted(starts)
    ]
    return [(above, found) for above, found in tiers if found]


def listed(provider: str, litellm: Mapping[str, Facts]) -> dict[str, Row]:
    in_litellm, in_genai = PROVIDERS[provider]
    rows = {}
    for source in (source for source in genai.providers if source.id == in_genai):
        for name in [model.id for model in source.models] + list(ENDS.get(provider, ())):
            if (model := source.find_model(name)) and model.context_window:
                rows[name] = Row(model.context_window, genai_tiers(model), {})
    for label, facts in litellm.items():
        is_chat = facts.get("mode") in ("chat", "responses") and facts.get("max_input_tokens")
        if is_chat and facts["litellm_provider"] == in_litellm:
            row = Row(facts["max_input_tokens"], litellm_tiers(facts), facts)
            rows[label.removeprefix(f"{in_litellm}/")] = row
    return {
        name.lower(): row
        for name, row in rows.items()
        if row.tiers
        and not LEFT_OUT.search(name)
        and (provider != "openrouter" or ROUTED.fullmatch(name))
    }


def maker_of(provider: str, name: str) -> tuple[str, str]:
    """The provider and the name under which its maker serves a model that others resell."""
    if provider == "azure":
        return "openai", name
    if provider not in ("bedrock", "openrouter"):
        return provider, name
    maker, _, rest = name.partition("." if provider == "bedrock" else "/")
    maker = {"google": "gemini", "x-ai": "xai", "moonshotai": "moonshot"}.get(maker, maker)
    return maker, rest.replace(".", "-") if maker == "anthropic" else rest


def profile_of(maker: str, name: str) -> Facts:
    find = {
        "anthropic": anthropic_model_profile,
        "deepseek": DeepSeekProvider.model_profile,
        "gemini": google_model_profile,
        "openai": OpenAIProvider.model_profile,
        "xai": grok_model_profile,
    }.get(maker)
    return (find and find(name)) or {}


def efforts(maker: str, facts: Facts, profile: Facts) -> list[str]:
    named = (
        facts.get("reasoning_effort_levels")
        or profile.get("openai_reasoning_efforts")
        or profile.get("grok_reasoning_efforts")
    )
    if named:
        return [effort for effort in EFFORTS if effort in named]
    reasons = facts.get("supports_reasoning") or profile.get("supports_thinking")
    if not reasons or maker in ("xai", "moonshot"):
        return []
    has_effort = profile.get("anthropic_supports_effort")
    by_profile = {
        "none": profile.get("openai_supports_reasoning_effort_none")
        or (maker in ("anthropic", "deepseek", "dashscope") and not always_reasons(facts, profile)),
        "xhigh": has_effort and profile.get("anthropic_supports_xhigh_effort"),
        "max": (has_effort and profile.get("anthropic_supports_max_effort"))
        or profile.get("openai_chat_supports_max_reasoning_effort"),
    } | dict.fromkeys(("low", "medium", "high"), True)
    stated = {effort: facts.get(f"supports_{effort}_reasoning_effort") for effort in EFFORTS}
    return [e for e in EFFORTS if (by_profile.get(e) if stated[e] is None else stated[e])]


def always_reasons(facts: Facts, profile: Facts) -> bool:
    return bool(facts.get("thinking_always_on") or profile.get("thinking_always_enabled"))


def traits(provider: str, maker: str, name: str, facts: Facts, profile: Facts) -> Iterator[str]:
    by_default = profile.get("thinking_enabled_by_default")
    if by_default is None:
        by_default = facts.get("supports_reasoning") and maker != "anthropic"
    is_own_api = provider != "openrouter"
    endpoints = facts.get("supported_endpoints", ["/v1/chat/completions"])
    holds = {
        "reasons": by_default or always_reasons(facts, profile),
        "no-sampling": facts.get("supports_sampling_params") is False
        or profile.get("anthropic_disallows_sampling_settings")
        or (maker == "moonshot" and facts.get("supports_reasoning")),
        "no-sampling-while-reasoning": profile.get("openai_supports_reasoning")
        or profile.get("anthropic_restricts_sampling_with_thinking"),
        "one-sampling": profile.get("anthropic_disallows_temperature_with_top_p"),
        "responses-only": is_own_api and "/v1/chat/completions" not in endpoints,
        "chat-tools-without-reasoning": is_own_api
        and profile.get("openai_chat_function_tools_require_reasoning_off"),
        "breakpoints": provider in ("openai", "azure")
        and profile.get("openai_supports_prompt_cache_breakpoints"),
        "strict": provider in ("openai", "azure", "anthropic")
        and profile.get("supports_json_schema_output")
        and not re.match(r"gpt-(3|4-|4$|4o-2024-05)", name),
        "openai-path": provider == "bedrock" and facts.get("use_openai_responses_path"),
        "adaptive": is_own_api and profile.get("anthropic_supports_adaptive_thinking"),
    }
    return (trait for trait, is_so in holds.items() if is_so)


def line(provider: str, name: str, row: Row) -> str:
    maker, own_name = maker_of(provider, name)
    facts, profile = row.facts, profile_of(maker, own_name)
    ends, successor = facts.get("deprecation_date"), facts.get("successor_model")
    if (notice := ENDS.get(provider, {}).get(name)) and notice.retirement_date:
        ends, successor = notice.retirement_date.isoformat(), notice.replacement
    tiers = (
        f"{above}:" + "/".join(f"{round(rate, 9):f}".rstrip("0").rstrip(".") for rate in found)
        for above, found in row.tiers
    )
    cells = [
        f"{provider}/{name}",
        row.window,
        facts.get("max_output_tokens") or profile.get("anthropic_max_output_tokens"),
        " ".join(tiers),
        ends,
        ends and successor and re.sub(rf"^{provider}\w*/", "", successor),
        " ".join(efforts(maker, facts, profile)),
        " ".join(traits(provider, maker, own_name, facts, profile)),
    ]
    return "\t".join(str(cell or "-") for cell in cells)


def main() -> None:
    source = metadata.distribution("litellm").locate_file(
        "litellm/model_prices_and_context_window_backup.json"
    )
    litellm = json.loads(source.read_text())
    tables = {provider: listed(provider, litellm) for provider in PROVIDERS}
    for name, row in tables["openrouter"].items():
        maker, own_name = maker_of("openrouter", name)
        if not row.facts and (own := tables.get(maker, {}).get(own_name)):
            # Its end on the maker's own API is not its end here.
            facts = {key: fact for key, fact in own.facts.items() if key != "deprecation_date"}
            tables["openrouter"][name] = replace(row, facts=facts)
    packages = ("litellm", "genai-prices", "pydantic-ai-slim")
    print(f"# As of {datetime.now(UTC).date()}. `cargo xtask models` writes this file, from")
    print("# " + ", ".join(f"{name} {metadata.version(name)}" for name in packages) + ".")
    print("# docs/models.md explains it.")
    print("# model\twindow\tmost output\ttiers\tends\tsuccessor\tefforts\ttraits")
    rows = (line(provider, *row) for provider, table in tables.items() for row in table.items())
    print("\n".join(sorted(rows)))


if __name__ == "__main__":
    main()
