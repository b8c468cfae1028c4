import { AckPolicy, type JsMsg, jetstreamManager } from '@nats-io/jetstream';
import { type NatsConnection, nanos } from '@nats-io/transport-node';
import { HOUR_MS } from '../../clock.ts';
import type { Log } from '../../log.ts';
import { MachineEvent, streamOf, subject } from './protocol.ts';

const CONSUMER = 'machine';
/** A backlog is handed on once it has all come, or once it has paused for this long. */
const PAUSE_MS = 1000;
/** What one connection leaves unacknowledged comes first on the next, so the broker need not send it again itself. */
const ACK_WAIT_MS = HOUR_MS;

/** Hands on the events that the hub has queued for this machine, in order. `take` returns once it has stored one. */
export async function consumeEvents(
  connection: NatsConnection,
  { machine, log }: { machine: string; log: Log },
  take: (event: MachineEvent) => void,
): Promise<void> {
  const stream = streamOf(machine);
  const manager = await jetstreamManager(connection);
  // The last connection's consumer would hold back what it was sent, and let later events overtake that.
  for await (const { name } of manager.consumers.list(stream)) await manager.consumers.delete(stream, name);
  const info = await manager.consumers.add(stream, {
    durable_name: CONSUMER,
    ack_policy: AckPolicy.Explicit,
    ack_wait: nanos(ACK_WAIT_MS),
    max_ack_pending: -1,
  });

  const backlog: JsMsg[] = [];
  let paused: NodeJS.Timeout | undefined;

  /** All in one tick, so that a message which was recalled while the machine was away never starts. */
  function handOn(): void {
    try {
      for (const msg of backlog.splice(0)) {
        const event = MachineEvent.safeParse(msg.json());
        if (event.success) take(event.data);
        else log.error({ err: event.error }, 'dropped an event that this version cannot read');
        // In this order, so that a lost receipt also means a lost acknowledgement, and the event comes again.
        connection.publish(subject(machine, 'taken'), msg.json<{ id: string }>().id);
        msg.ack();
      }
    } catch (err) {
      log.warn({ err }, 'could not take an event from the hub');
      void connection.close();
    }
  }

  const consumer = manager.jetstream().consumers.getConsumerFromInfo(info);
  const messages = await consumer.consume({
    abort_on_missing_resource: true,
    callback(msg) {
      backlog.push(msg);
      clearTimeout(paused);
      if (msg.info.pending === 0) handOn();
      else paused = setTimeout(handOn, PAUSE_MS);
    },
  });
  void messages.closed().then(() => connection.close());
  void connection.closed().then(() => {
    clearTimeout(paused);
    messages.stop();
  });
}
