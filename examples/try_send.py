"""Codes data/visits.csv, and sends it twice to a FHIR server that it starts on loopback.

python examples/try_send.py PATH_OF_SEKMET
"""

import json
import socket
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from pathlib import Path

import httpx

VISITS = Path(__file__).parents[1] / "data" / "visits.csv"


def notecoder(folder, *arguments):
    print("\n$ notecoder", *arguments, flush=True)
    command = Path(sys.executable).with_name("notecoder")
    subprocess.run([command, *arguments], cwd=folder, check=True)


def wait_for(server, client):
    while server.poll() is None:
        with suppress(httpx.TransportError):
            return client.get("metadata")
        time.sleep(0.2)
    sys.exit("The FHIR server did not start.")


def main():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    base = f"http://127.0.0.1:{port}/fhir"
    # By default it would listen on every interface, and make up results for orders.
    settings = {"host": "127.0.0.1", "port": port, "base_url": base, "log_inbound": False}
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "settings.yaml").write_text(
            json.dumps(settings | {"simulator": {"enabled": False}})
        )
        command = [Path(sys.argv[1]).absolute(), "serve", "-c", "settings.yaml"]
        quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
        with (
            subprocess.Popen(command, cwd=folder, **quiet) as server,
            httpx.Client(base_url=base, trust_env=False) as client,
        ):
            try:
                notecoder(folder, "code", VISITS, "-o", "out")
                wait_for(server, client)
                send = ("send", "out", "--to", base, "--patient-system", "https://example.org/mrn")
                notecoder(folder, *send, "--create-patients")
                notecoder(folder, *send, "--create-patients")
                print("\nThe server's Conditions:")
                for entry in client.get("Condition").json()["entry"]:
                    print(
                        entry["resource"]["subject"]["reference"], entry["resource"]["code"]["text"]
                    )
            finally:
                server.terminate()


if __name__ == "__main__":
    main()
