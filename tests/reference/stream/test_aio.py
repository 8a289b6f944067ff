"""The forms for asyncio, over real sockets."""

import asyncio
import socket
from contextlib import asynccontextmanager, closing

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
