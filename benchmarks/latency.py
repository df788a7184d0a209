"""How long a prediction takes beside what it cannot avoid: the model's delay, and two imports."""

import asyncio
import os
import statistics
import subprocess
import sys
import tempfile
import time
from contextlib import aclosing

from exerscope_core.evaluation import evaluator
from remind_core.models.openai_client import OpenAIModel
from remind_core.predict import predict
from tests.support import fig5
from tests.support.command import COMMAND
from tests.support.model_server import ScriptedServer, agent_of, code_of

DELAY = 1.0
PREDICTIONS, STARTS = 5, 25
BASELINES = {
    "import wasmtime, pydantic": "import wasmtime, pydantic",
    "the same, with pydantic.BaseModel": "import wasmtime; from pydantic import BaseModel",
}


def agreeing_slowly(body):
    time.sleep(DELAY)
    if agent_of(body) == "executor" and code_of(body) == fig5.CODE:
        return fig5.RIGHT_TRACE
    return fig5.respond(body)


async def warm_predictions():
    with ScriptedServer(agreeing_slowly) as server:
        async with aclosing(OpenAIModel("scripted", base_url=server.url)) as model:
            for method in ("remind", "remind-checked"):
                seconds = []
                for _ in range(1 + PREDICTIONS):
                    start = time.perf_counter()
                    prediction = await predict(fig5.PROGRAM, method=method, model=model)
                    seconds.append(time.perf_counter() - start)
                median = statistics.median(seconds[1:])
                print(
                    f"{method}: {prediction.status}, {prediction.usage.calls} calls, "
                    f"{median:.2f} s = {median / DELAY:.2f} x the server's delay"
                )


def cold_starts(bytecode):
    """An installed package has its bytecode. The first round, which is not counted, writes it."""
    environment = {**os.environ, "PYTHONDONTWRITEBYTECODE": "", "PYTHONPYCACHEPREFIX": bytecode}
    commands = {name: [sys.executable, "-c", code] for name, code in BASELINES.items()}
    commands["predict"] = [*COMMAND, "predict", fig5.PATH, fig5.CALL, "--method", "evaluate"]
    seconds = {name: [] for name in commands}
    for _ in range(1 + STARTS):
        for name, command in commands.items():
            start = time.perf_counter()
            subprocess.run(command, check=True, stdout=subprocess.DEVNULL, env=environment)
            seconds[name].append(time.perf_counter() - start)
    medians = {name: statistics.median(times[1:]) for name, times in seconds.items()}
    own = medians.pop("predict")
    print(f"remind predict with no model: {own * 1000:.0f} ms")
    for name, median in medians.items():
        print(f"  {own / median:.2f} x `{name}` ({median * 1000:.0f} ms)")


if __name__ == "__main__":
    evaluator.prepare()
    asyncio.run(warm_predictions())
    with tempfile.TemporaryDirectory() as folder:
        cold_starts(folder)
