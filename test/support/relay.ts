import { once } from 'node:events';
import { connect, createServer } from 'node:net';

async function listen(server) {
  await once(server.listen(0, '127.0.0.1'), 'listening');
  return server.address().port;
}

/** Stands for the network on the way to a loopback port. */
export async function startRelay(targetPort) {
  const sockets = new Set();
  const stalled = { toTarget: false, fromTarget: false };
  let isCut = false;

  function carry(from, to, direction) {
    const held = [];
    let hasEnded = false;
    from.flush = () => {
      if (stalled[direction]) return;
      for (const chunk of held.splice(0)) to.write(chunk);
      if (!hasEnded) return;
      to.end();
      sockets.delete(from);
    };
    sockets.add(from.setNoDelay(true));
    from.on('error', () => {});
    from.on('data', (chunk) => {
      held.push(chunk);
      from.flush();
    });
    from.on('close', () => {
      hasEnded = true;
      from.flush();
    });
  }

  const server = createServer((near) => {
    if (isCut) return near.destroy();
    const far = connect(targetPort, '127.0.0.1');
    carry(near, far, 'toTarget');
    carry(far, near, 'fromTarget');
  });

  const relay = {
    port: await listen(server),
    /** Both ends see their connections close, what was on its way is lost, and new connections fail. */
    cut() {
      isCut = true;
      for (const socket of sockets) socket.destroy();
      sockets.clear();
    },
    /** Neither end is told: what they send is held, and arrives late unless `cut` comes first. */
    stall({ toTarget = true, fromTarget = true } = {}) {
      Object.assign(stalled, { toTarget, fromTarget });
    },
    restore() {
      isCut = false;
      relay.stall({ toTarget: false, fromTarget: false });
      for (const socket of sockets) socket.flush();
    },
    close() {
      relay.cut();
      server.close();
    },
  };
  return relay;
}
