import { readOverrides } from "../../config/overrides";
import { changeAndAudit, eventOverrides, readEventSettings } from "../../features/events";
import type { EventSettingsPatch } from "../../features/events/model/api";
import type { Drill, DrillContext } from "./drill";

/** Windows Server AppFabric's defaults, with its smallest buffer. */
const SLOW_SETTINGS = {
  eventBufferSize: 100,
  samplingInterval: 5000,
  maxFlushInterval: 60_000,
  stagingInterval: 10_000,
  retryWait: 15_000,
};

const NAME = "where-is-my-event";
const ACTION = "event.change-settings";
const SLOWED = Object.keys(SLOW_SETTINGS) as (keyof typeof SLOW_SETTINGS)[];

/** The audit row keeps the operators' own values that this replaces, for `restore`. */
async function slowDown(context: DrillContext): Promise<void> {
  const own = eventOverrides(await readOverrides(context.sql)).filter(({ setting, value }) =>
    SLOWED.some((each) => each === setting && value !== SLOW_SETTINGS[each]),
  );
  const replaced = Object.fromEntries(own.map(({ setting, value }) => [setting, value]));
  await changeAndAudit(context, SLOW_SETTINGS, own.length > 0 ? { replaced } : {});
  if (own.length > 0)
    context.tell(`It has changed ${Object.keys(replaced).join(", ")}, which “Restore settings” puts back.`);
}

/** Puts back what the drill replaced, and leaves a setting that someone has changed since. */
async function restore(context: DrillContext): Promise<void> {
  const { sql } = context;
  const [start] = await sql<{ replaced: EventSettingsPatch | null }[]>`
    select detail -> 'replaced' as replaced from signalbox.audit
    where action = ${ACTION} and detail ->> 'drill' = ${NAME} order by id desc limit 1`;
  const inForce = await readEventSettings(sql);
  const slow = SLOWED.filter((setting) => inForce[setting] === SLOW_SETTINGS[setting]);
  const patch = Object.fromEntries(slow.map((setting) => [setting, start?.replaced?.[setting] ?? null]));
  if (slow.length > 0) await changeAndAudit(context, patch);
}

export const whereIsMyEvent: Drill = {
  name: NAME,
  title: "Where is my event?",
  summary:
    "Buffers of 100 events are looked at every five seconds. A kiosk sends a lone event, a trickle and a burst.",
  watch:
    "The lone event goes after 5 to 10 s as idle, the trickle after a minute as overdue, the burst at once as full.",
  cure: "Restore the config's settings from its finding.",
  view: { label: "Event buffers", path: "/events" },
  async start(context): Promise<void> {
    await slowDown(context);
    context.kiosk.start();
  },
  async status({ sql, kiosk }): Promise<string | null> {
    const { samplingInterval, maxFlushInterval } = await readEventSettings(sql);
    const slow =
      samplingInterval === SLOW_SETTINGS.samplingInterval &&
      maxFlushInterval === SLOW_SETTINGS.maxFlushInterval;
    return kiosk.sending ?? (slow ? "Slow settings apply" : null);
  },
  mend: {
    label: "Restore settings",
    async run(context): Promise<void> {
      await restore(context);
      // Not awaited: its last flush must not hold this transaction open.
      void context.kiosk.stop();
    },
  },
};
