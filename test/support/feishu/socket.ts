import { randomInt } from 'node:crypto';
import protobuf from 'protobufjs';
import { WebSocketServer } from 'ws';
import { fail, hex, now, tryJson } from './util.ts';

// Resolved at once: loading the SDK in the same process later unsets protobufjs's shared `util.Long`.
const Frame = protobuf
  .parse(`syntax = "proto2";
  message Header { required string key = 1; required string value = 2; }
  message Frame {
    required uint64 seqId = 1; required uint64 logId = 2; required int32 service = 3; required int32 method = 4;
    repeated Header headers = 5; optional string encoding = 6; optional string type = 7;
    optional bytes payload = 8; optional string logIdNew = 9;
  }`)
  .root.resolveAll()
  .lookupType('Frame');

/** The long connection. */
export function createConnections({ url, limits, clientConfig, frameBytes }, state) {
  const { time, changed, waitFor } = state;
  const sockets = new Set();
  const tickets = new Set();
  const pendingAcks = new Map();
  let frameCount = 0;

  function endpoint() {
    if (sockets.size >= limits.connections) fail(1000040350, 'too many connections', 200);
    const ticket = hex();
    tickets.add(ticket);
    return {
      URL: `${url.replace('http', 'ws')}/ws/v2?fpid=1&device_id=${randomInt(2 ** 40)}&service_id=1&ticket=${ticket}`,
      ClientConfig: clientConfig,
    };
  }
  const sendFrame = (socket, method, headers, payload) =>
    socket.send(
      Frame.encode({
        seqId: ++frameCount,
        logId: frameCount,
        service: 1,
        method,
        payload,
        headers: Object.entries(headers).map(([key, value]) => ({ key, value: String(value) })),
      }).finish(),
    );
  function onFrame(socket, bytes) {
    let frame = null;
    try {
      frame = Frame.decode(bytes);
    } catch {
      return socket.close(1007);
    }
    const headers = Object.fromEntries(frame.headers.map((h) => [h.key, h.value]));
    if (frame.method === 0 && headers.type === 'ping' && !socket.noPong)
      sendFrame(socket, 0, { type: 'pong' }, Buffer.from(JSON.stringify(clientConfig)));
    if (frame.method === 1 && !socket.deaf)
      pendingAcks.get(headers.message_id)?.(tryJson(Buffer.from(frame.payload)) ?? {});
  }
  const upgrader = new WebSocketServer({ noServer: true });
  function upgrade(request, raw, head) {
    if (now() < time.downUntil || !tickets.delete(new URL(request.url, url).searchParams.get('ticket')))
      return raw.destroy();
    upgrader.handleUpgrade(request, raw, head, (socket) => {
      // The SDK misses a frame that arrives with the handshake, so events wait for its first ping.
      const admit = () => {
        if (socket.readyState === socket.OPEN) sockets.add(socket);
        changed();
      };
      socket.on('message', (bytes) => onFrame(socket, bytes)).once('message', admit);
      socket
        .on('error', () => {})
        .on('close', () => {
          sockets.delete(socket);
          changed();
        });
    });
  }

  /** Like the platform, picks one connection at random. Resolves { status, body, ms } or { error, ms }. */
  async function sendOverSocket(event) {
    const arriving = () => !sockets.size && [...upgrader.clients].some((socket) => socket.readyState === socket.OPEN);
    if (arriving()) await waitFor(() => !arriving());
    if (!sockets.size) return { error: 'no connection', ms: 0 };
    const socket = [...sockets][randomInt(sockets.size)],
      id = hex(),
      started = now();
    const bytes = Buffer.from(JSON.stringify(event)),
      size = Math.min(frameBytes, bytes.length),
      sum = Math.ceil(bytes.length / size);
    let timer = null;
    const ack = await new Promise((resolve) => {
      pendingAcks.set(id, resolve);
      timer = setTimeout(resolve, limits.ackMs);
      for (let seq = 0; seq < sum && !socket.deaf; seq++) {
        sendFrame(
          socket,
          1,
          { type: 'event', message_id: id, sum, seq, trace_id: id },
          bytes.subarray(seq * size, (seq + 1) * size),
        );
      }
    });
    clearTimeout(timer);
    pendingAcks.delete(id);
    const body = ack?.data ? tryJson(Buffer.from(ack.data, 'base64')) : undefined;
    return { ...(ack ? { status: ack.code, body } : { error: 'timeout' }), ms: now() - started };
  }

  function dropConnections() {
    for (const socket of upgrader.clients) socket.terminate();
    sockets.clear();
  }

  return {
    endpoint,
    upgrade,
    sendOverSocket,
    dropConnections,
    count: () => [...sockets].filter((socket) => !socket.deaf).length,
    freezeConnections({ pong = false } = {}) {
      for (const socket of sockets) Object.assign(socket, { deaf: true, noPong: !pong });
    },
    close() {
      dropConnections();
      for (const resolve of pendingAcks.values()) resolve();
    },
  };
}
