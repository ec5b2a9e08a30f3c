import { changeEventSettings } from "../../events/change-settings";
import { readEventSettings } from "../../events/event-settings";
import type { Drill } from "./drill";

/** Windows Server AppFabric's defaults, with its smallest buffer. */
const SLOW_SETTINGS = {
  eventBufferSize: 100,
  samplingInterval: 5000,
  maxFlushInterval: 60_000,
  stagingInterval: 10_000,
  retryWait: 15_000,
};

export const whereIsMyEvent: Drill = {
  name: "where-is-my-event",
  title: "Where is my event?",
  summary:
    "Buffers of 100 events are looked at every five seconds. A kiosk sends a lone event, a trickle and a burst.",
  watch:
    "The lone event goes after 5 to 10 s as idle, the trickle after a minute as overdue, the burst at once as full.",
  cure: "Restore the config's settings from its finding.",
  view: { label: "Event buffers", path: "/events" },
  async start({ sql, actor, kiosk }): Promise<void> {
    await changeEventSettings(sql, SLOW_SETTINGS, actor);
    kiosk.start();
  },
  async status({ sql, kiosk }): Promise<string | null> {
    const { samplingInterval, maxFlushInterval } = await readEventSettings(sql);
    const slow =
      samplingInterval === SLOW_SETTINGS.samplingInterval &&
      maxFlushInterval === SLOW_SETTINGS.maxFlushInterval;
    return kiosk.sending() ?? (slow ? "Slow settings apply" : null);
  },
  mend: {
    label: "Restore settings",
    async run({ sql, actor, kiosk }): Promise<void> {
      const cleared = Object.keys(SLOW_SETTINGS).map((setting) => [setting, null] as const);
      await changeEventSettings(sql, Object.fromEntries(cleared), actor);
      // Not awaited: its last flush must not hold this transaction open.
      void kiosk.stop();
    },
  },
};
