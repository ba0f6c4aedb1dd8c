"""Reaching the driver, here or on another computer, and putting its errors into words."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from typing import Any, Self

import grpc
import nidaqmx
import nidaqmx.system
from nidaqmx import errors

TIMED_OUT = -200284
_DEADLINE_S = 15.0
_DEFAULT_PORT = 31763
_CAUSES = {
    (-200279, -200361): "the buffer overflowed",
    (TIMED_OUT,): "the module stopped delivering samples",
    (-50103, -200022): "another program has reserved the module",
    (-200290, -200621, -200018, -200292): "the output ran out of samples",
    (-200045, -201003, -88705, -88708, -88709, -50405, -201390): "the chassis is unplugged or unreachable",
}
_UNKNOWN_DEVICE = (-200220, -200170)
_UNREACHABLE = (-201250, -201251, -201252, -201253, -201401, -201388, -200324, -50400, -50808)


class _Deadline(grpc.UnaryUnaryClientInterceptor):
    """nidaqmx sets no deadline, so a dead network would hang it for good."""

    def intercept_unary_unary(self, continuation: Any, client_call_details: Any, request: Any) -> Any:
        return continuation(client_call_details._replace(timeout=_DEADLINE_S), request)


class Driver:
    def __init__(self, server: str | None) -> None:
        self.server = server and (server if ":" in server else f"{server}:{_DEFAULT_PORT}")
        self._channel = self._options = None

    def __enter__(self) -> Self:
        if self.server:
            options = [
                ("grpc.enable_http_proxy", 0),
                ("grpc.max_receive_message_length", 2**28),
                ("grpc.use_local_subchannel_pool", 1),
            ]
            self._channel = grpc.insecure_channel(self.server, options)
            self._options = nidaqmx.GrpcSessionOptions(grpc.intercept_channel(self._channel, _Deadline()), "")
        return self

    def __exit__(self, *exc: object) -> None:
        if self._channel:
            self._channel.close()

    @property
    def system(self) -> Any:
        return nidaqmx.system.System.remote(self._options) if self._options else nidaqmx.system.System.local()

    def physical_channel(self, name: str) -> Any:
        return nidaqmx.system.PhysicalChannel(name, grpc_options=self._options)

    def device(self, name: str) -> Any:
        return nidaqmx.system.Device(name, grpc_options=self._options)

    def clear(self, name: str) -> None:
        """A server keeps the task of a client that died, and with it the module."""
        if self._options:
            nidaqmx.Task(name, grpc_options=self._options).close()

    @contextmanager
    def task(self, name: str) -> Iterator[Any]:
        self.clear(name)
        task = nidaqmx.Task(name, grpc_options=self._options)
        try:
            yield task
        finally:
            with suppress(errors.Error):
                task.close()


def cause(error: errors.Error) -> str:
    if isinstance(error, errors.RpcError):
        return "the device server cannot be reached"
    code = getattr(error, "error_code", None)
    causes = _CAUSES | {_UNREACHABLE: "the chassis cannot be reached"}
    known = next((words for codes, words in causes.items() if code in codes), None)
    return f"{known or str(error).splitlines()[0].rstrip('.')} (NI error {code})"


def is_passing(error: errors.Error, was_there: bool) -> bool:
    """Whether waiting may cure it. Any error may pass where the modules have worked before."""
    return was_there or any(getattr(error, "error_code", None) in codes for codes in _CAUSES)


def refusal(error: errors.Error, server: str | None) -> ValueError:
    """What to tell a user whose settings or computer cannot work as they are."""
    if isinstance(error, errors.DaqNotFoundError):
        return ValueError(
            "The NI-DAQmx driver is not installed. "
            "Get it from ni.com/downloads, or run `python -m nidaqmx installdriver`. "
            "To rehearse without it, start `modewatch chassis`."
        )
    if isinstance(error, errors.DaqNotSupportedError):
        return ValueError(
            "NI-DAQmx runs on Windows and Linux only. Serve the chassis from such a computer and set `server`."
        )
    if isinstance(error, errors.RpcError):
        return ValueError(
            f"No NI gRPC device server answers at {server}. Start it (or `modewatch chassis`), and check the address."
        )
    code = getattr(error, "error_code", None)
    remedy = "Check the [ni] settings against the module's data sheet."
    if code in _UNKNOWN_DEVICE:
        remedy = "`modewatch devices` lists the channels that exist."
    if code in _UNREACHABLE:
        remedy = "Check its power and its cable or network, and that NI MAX has reserved it for this computer."
    if code == -200709:
        remedy = "Give the sensor's mv_per_g in place of teds."
    return ValueError(f"The module refused: {cause(error)}. {remedy}")


@dataclass(frozen=True)
class Device:
    name: str
    product: str
    serial: str
    simulated: bool
    inputs: list[str]
    outputs: list[str]


def list_devices(server: str | None = None) -> list[Device]:
    try:
        with Driver(server) as driver:
            return [
                Device(
                    d.name,
                    d.product_type,
                    f"{d.serial_num:X}",
                    d.is_simulated,
                    *(list(filter(None, c.channel_names)) for c in (d.ai_physical_chans, d.ao_physical_chans)),
                )
                for d in driver.system.devices
            ]
    except errors.Error as error:
        raise refusal(error, server) from error
