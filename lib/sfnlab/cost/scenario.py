"""Every input of the model, with its default. docs/cost-model.md lists them."""

import re
import tomllib
from collections.abc import Mapping
from datetime import timedelta
from numbers import Real
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, ValidationError, field_validator

from sfnlab.asl.text import Unreadable, read_text
from sfnlab.bundle import DATA
from sfnlab.cost import durations
from sfnlab.cost.durations import DAY, HOUR, MINUTE, YEAR
from sfnlab.cost.errors import BadInput, unknown
from sfnlab.cost.prices import DEFAULT_REGION, Prices
from sfnlab.cost.waits import Exponential, Fixed, Lognormal, Mixture, Observed, Waits
lazy from sfnlab.cost.export import read_waits

EXAMPLES = DATA / "scenarios"
SYNTHETIC_WAITS = EXAMPLES.with_name("synthetic-waits.csv")
LONGEST_FUNCTION = 30 * MINUTE


def _duration(value: object) -> float:
    return value.total_seconds() if isinstance(value, timedelta) else durations.seconds(str(value))


def _number(value: object) -> object:
    """Also reads 3,500, 2.8M and 5%."""
    if isinstance(value, bool) or not isinstance(value, Real | str):
        raise BadInput(f"{value!r} is not a number")
    if not isinstance(value, str):
        return value
    typed = re.fullmatch(r"([1-9]\d{0,2}(?:[, ]\d{3})+|\d+(?:\.\d+)?) ?([kmb%]?)", value.lower())
    if not typed:
        return value
    scale = {"": 1, "k": 1e3, "m": 1e6, "b": 1e9, "%": 0.01}[typed[2]]
    return round(float(re.sub("[, ]", "", typed[1])) * scale, 12)


Word = BeforeValidator(lambda value: str(value).strip().lower())
Duration = Annotated[float, BeforeValidator(_duration)]
Interval = Annotated[Duration, Field(ge=0.001)]
Amount = Annotated[float, Field(ge=0, le=1e12), BeforeValidator(_number)]
Share = Annotated[Amount, Field(le=1)]
Spread = Annotated[Amount, Field(ge=0.05, le=4)]
Memory = Annotated[Amount, Field(ge=128, le=10_240)]
RunTime = Annotated[Duration, Field(le=LONGEST_FUNCTION)]


class Scenario(BaseModel):
    """A month's workload and what we assume about it. Durations are held in seconds."""

    model_config = ConfigDict(
        frozen=True, extra="forbid", allow_inf_nan=False, arbitrary_types_allowed=True
    )

    # The workload
    requests: Amount = 3500
    wait: Duration = 4.2 * HOUR
    shape: Annotated[Literal["fixed", "exponential", "lognormal"], Word] = "fixed"
    spread: Spread = 1
    review_share: Share = 0
    review_wait: Interval = 3 * DAY
    review_spread: Spread = 0.5
    waits: Observed | None = None
    timeout: Annotated[Interval, Field(le=YEAR)] = YEAR
    job: Annotated[Literal["vendor", "aws"], Word] = "vendor"
    steps: Annotated[Amount, Field(le=1000)] = 0

    # Polling
    poll: Interval = 5
    backoff: Annotated[Amount, Field(ge=1, le=100)] = 1
    max_poll: Interval = 15 * MINUTE
    safety_sweep: Interval = HOUR
    sweep_batch: Annotated[Amount, Field(ge=1)] = 1

    # Faults
    retry_share: Share = 0
    duplicate_share: Share = 0
    lost_share: Share = 0

    # Functions
    poll_time: RunTime = 0.1
    poll_memory_mb: Memory = 128
    poll_log_kb: Amount = 0.5
    sweep_check_time: RunTime = 0.01
    handler_time: RunTime = 0.3
    handler_memory_mb: Memory = 256
    handler_log_kb: Amount = 2
    event_delay: Duration = 1
    arm: bool = False

    # Data and standing costs
    message_kb: Annotated[Amount, Field(le=256)] = 2
    row_kb: Annotated[Amount, Field(gt=0, le=400)] = 0.5
    token_kb: Annotated[Amount, Field(le=2)] = 0.7
    retention: Duration = 30 * DAY
    idle_pollers: Amount = 2
    alarms: Amount = 0
    metrics: Amount = 0

    # Prices
    region: Annotated[str, Word] = DEFAULT_REGION
    free_tier: bool = False
    prices: dict[str, Amount] = {}

    # What a recommendation must meet
    max_delay: Duration | None = None
    max_failed_share: Share = 0.001

    @classmethod
    def of(cls, base: Scenario | str | Path | None = None, /, **changes: Any) -> Self:
        """`base` is a scenario, a TOML file, or the name of a shipped one; `changes` override."""
        values = dict(base) if isinstance(base, Scenario) else _read(base) if base else {}
        if changes.get("waits") is None:
            if changes.keys() & {"wait", "shape"}:
                values.pop("waits", None)
        elif changes.keys() & {"wait", "shape"}:
            raise BadInput("Give either waits (your own data), or wait and shape, but not both.")
        else:
            values.pop("review_share", None)  # real waits hold their own tail
        try:
            scenario = cls(**{**values, **changes})
        except ValidationError as invalid:
            raise BadInput("\n".join(map(_explain, invalid.errors()))) from None
        Prices.of(scenario.region, scenario.prices)
        return scenario

    @property
    def distribution(self) -> Waits:
        usual = self.waits or self._shaped()
        if isinstance(self.review_share, float | int) and not self.review_share:
            return usual
        return Mixture(usual, Lognormal(self.review_wait, self.review_spread), self.review_share)

    def _shaped(self) -> Waits:
        if self.shape == "fixed":
            return Fixed(self.wait)
        mean = self.wait + 1e-12  # these two divide by it
        return Exponential(mean) if self.shape == "exponential" else Lognormal(mean, self.spread)

    @field_validator("backoff")
    @classmethod
    def _backs_off_visibly(cls, backoff: float) -> float:
        if 1 < backoff < 1.01:
            raise BadInput("use 1 for a steady interval, or at least 1.01")
        return backoff

    @field_validator("waits", mode="before")
    @classmethod
    def _observed(cls, waits: Any) -> Observed | None:
        if waits is None or isinstance(waits, Observed):
            return waits
        if not isinstance(waits, str | Path | Mapping):
            return Observed(waits)

        options = dict(waits) if isinstance(waits, Mapping) else {"file": waits}
        if "file" not in options:
            raise BadInput("the table needs a key named file")
        return read_waits(options.pop("file"), **options)


def examples() -> list[str]:
    return sorted(path.stem for path in EXAMPLES.glob("*.toml"))


def files_of(name: str | Path) -> list[Path]:
    """A scenario's own file, and the file of waits that it names."""
    waits = _read(name).get("waits")
    return [_find(name), *([waits["file"]] if isinstance(waits, dict) and "file" in waits else [])]


def _find(name: str | Path) -> Path:
    path = Path(name).expanduser()
    if path.is_file():
        return path
    if str(name).removesuffix(".toml") not in examples():
        raise BadInput(f"No file {name}. The shipped scenarios are {', '.join(examples())}.")
    return EXAMPLES / path.with_suffix(".toml")


def _read(name: str | Path) -> dict[str, Any]:
    path = _find(name)
    try:
        values = tomllib.loads(read_text(path, megabytes=1))
    except Unreadable as error:
        raise BadInput(f"Cannot read the scenario {path}. {error}") from None
    except (ValueError, RecursionError) as error:
        advice = 'Durations need quotes (wait = "4.2h"); a file of waits goes after --waits.'
        raise BadInput(f"Cannot read {path} as TOML: {error}. {advice}") from None
    values = {key.lower().replace("-", "_"): value for key, value in values.items()}
    if "waits" in values and values.keys() & {"wait", "shape"}:
        raise BadInput(f"{path} gives waits (a file), and also wait or shape. Keep one.")
    if isinstance(values.get("waits"), str):
        values["waits"] = {"file": values["waits"]}
    if isinstance(waits := values.get("waits"), dict) and "file" in waits:
        waits["file"] = path.parent / Path(str(waits["file"])).expanduser()
    return values


def _explain(error: Mapping[str, Any]) -> str:
    key = ".".join(map(str, error["loc"]))
    if error["type"] == "extra_forbidden":
        return str(unknown("key", key, Scenario.model_fields))
    if error["type"] == "value_error":
        return f"{key}: {error['ctx']['error']}"
    return f"{key}: {error['msg'].removeprefix('Input ')}, not {error['input']!r}"
