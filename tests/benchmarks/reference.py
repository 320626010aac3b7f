"""Run the reference package, in a separate interpreter because it has the same import name.

Reads a JSON list of requests from standard input, and prints the result and minimum run time of
each. `against_reference.make_request` defines the format.
"""

import json
import sys
import timeit
from functools import partial
from pkgutil import resolve_name

import pandas as pd


def execute_request(request):
    """Call the function that `request` names, and time it `request["n_repeats"]` times."""
    matrix = pd.DataFrame(request["matrix"], index=request["labels"], columns=request["labels"])
    function = partial(
        resolve_name(f"semantic_f1_score.{request['function_name']}"),
        *request["args"],
        correlation_matrix=matrix,
        **request["kwargs"],
    )
    durations = timeit.repeat(function, number=1, repeat=request["n_repeats"])
    return {"result": function(), "seconds": min(durations, default=None)}


if __name__ == "__main__":
    responses = [execute_request(request) for request in json.load(sys.stdin)]
    json.dump(responses, sys.stdout, default=lambda array: array.tolist())
