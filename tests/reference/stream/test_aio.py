"""The forms for asyncio, over real sockets."""

import asyncio
import socket
from contextlib import asynccontextmanager, closing
from pathlib import Path

import pytest

from tailseal import NotIntactError, seal, stream
from tailseal.stream import aio


@asynccontextmanager
async def connection():
    near, far = socket.socketpair()
    source, unused = await asyncio.open_connection(sock=near)
    _, sink = await asyncio.open_connection(sock=far)
    with closing(unused), closing(sink):
        yield source, sink


def play(main):
    """A reader that waits for more than it needs would wait for ever."""
    return asyncio.run(asyncio.wait_for(main(), 60))


async def each(*items):
    for item in items:
        yield item


def test_each_piece_arrives_before_the_next_is_made():
    async def main():
        async with connection() as (source, sink):
            texts = aio.unseal_text(source)
            async with aio.Writer(sink) as writer:
                for token in ("Do not", " publish \u20ac"):
                    await writer.heartbeat()
                    await writer.write(token)
                    assert await anext(texts) == token
            sink.close()
            assert [text async for text in texts] == []

    play(main)


def test_a_cancelled_writer_leaves_the_stream_truncated():
    async def produce(sink):
        async with aio.Writer(sink) as writer:
            await writer.write("Do not")
            await asyncio.Event().wait()

    async def main():
        async with connection() as (source, sink):
            producer, released = asyncio.create_task(produce(sink)), aio.unseal(source)
            assert await anext(released) == b"Do not"
            producer.cancel()
            await asyncio.wait([producer])
            sink.close()
            with pytest.raises(stream.StreamError, match="truncated"):
                await anext(released)

    play(main)


def test_more_than_a_socket_holds():
    async def produce(sink):
        async with aio.Writer(sink) as writer:
            await writer.write(bytes(5 << 20))
        sink.close()

    async def main():
        async with connection() as (source, sink):
            return (await asyncio.gather(aio.verify(source), produce(sink)))[0]

    report = play(main)
    assert (bool(report), report.released_bytes) == (True, 5 << 20)


def test_async_iterables_and_functions():
    async def main():
        frames = [frame async for frame in aio.seal_text(each("a", b"b"))]
        assert [data async for data in aio.unseal(each(*frames))] == [b"a", b"b"]
        assert (await aio.verify(each(frames[0], frames[2]))).missing == ((2, 2),)
        queue = asyncio.Queue()
        async with aio.Writer(queue.put) as writer:
            await writer.write("c")
        assert list(stream.unseal([queue.get_nowait(), queue.get_nowait()])) == [b"c"]

    play(main)


def test_plain_envelopes_on_one_connection():
    async def main():
        async with connection() as (source, sink):
            bodies = aio.envelopes(source)
            sink.write(seal(b"one")[:-1])
            assert await anext(bodies) == b"one"
            sink.write(seal(b"two")[:-2])
            sink.close()
            with pytest.raises(NotIntactError, match="truncated"):
                await anext(bodies)

    play(main)


@pytest.mark.filterwarnings("ignore:coroutine .* was never awaited")
@pytest.mark.parametrize("left", [asyncio.create_task, repr], ids=["a task", "not awaited"])
def test_the_last_frame_does_not_overtake_a_write(left):
    async def main():
        frames = []
        async with aio.Writer(frames.append) as writer:
            await writer.write("Do publish")
            left(writer.write(" nothing"))
        return frames

    assert "".join(stream.unseal_text(play(main))) == "Do publish nothing"


def test_tasks_take_turns_at_a_sink_that_pauses_inside_a_frame():
    sent = bytearray()

    async def send(frame):
        sent.extend(frame[:50])
        await asyncio.sleep(0)
        sent.extend(frame[50:])

    async def main():
        async with aio.Writer(send) as writer:
            await asyncio.gather(writer.write("a"), writer.heartbeat(), writer.write("b"))

    play(main)
    assert b"".join(stream.unseal(sent)) == b"ab"


def test_a_plain_file_is_flushed_and_plain_iterables_are_sources():
    async def main():
        with open("out", "wb") as file:
            await aio.Writer(file).write("now")
            assert (await aio.verify(Path("out").read_bytes())).released_bytes == 3
        assert await aio.verify(aio.seal(["a", "b"]))

    play(main)


def test_each_kind_of_form_points_to_the_other():
    async def main():
        async with connection() as (source, sink):
            for mistake in (lambda: stream.verify(source), lambda: stream.Writer(sink)):
                with pytest.raises(TypeError, match=r"tailseal\.stream\.aio"):
                    mistake()
        with socket.socket() as plain:
            with pytest.raises(TypeError, match="open_connection"):
                aio.Writer(plain)
            with pytest.raises(TypeError, match="would block"):
                await aio.verify(plain)
        with pytest.raises(TypeError, match="not NoneType"):
            aio.Writer(None)

    play(main)
