import { formatDuration } from "../../../model/duration";
import { counted } from "../../../model/text/words";
import { previewed, type Detector, type Offer } from "../../findings";
import type { Fact } from "../../findings/model/api";
import { readHerds } from "../scheduling/herds";

const MINUTE = 60_000;
const SHOWN = 5;

export const scheduleHerd: Detector = {
  kind: "schedule-herd",
  order: 130,
  everyPasses: 2,
  async detect({ sql, now, settings, thresholds }) {
    const { herdSize } = thresholds;
    const herds = await readHerds(sql, herdSize);
    const [largest] = herds;
    if (!largest) return [];
    const { at, count, task, name } = largest;
    const queue = settings.tasks.get(task)?.queue ?? "default";
    const waitMs = at.getTime() - now;
    const when = `${at.toUTCString().replace(/^(\w+),.* (\d\d:\d\d):\d\d GMT$/, "$1 $2")} UTC`;
    const others =
      herds.length > 1
        ? ` There ${herds.length > 2 ? "are" : "is"} ${counted(herds.length - 1, "more such peak")}.`
        : "";

    const movable = herds.reduce((sum, herd) => sum + herd.movable, 0);
    // At this width, a sixth of a herd's size starts in any ten seconds.
    const spread = Math.min(Math.ceil(count / herdSize), 1440) * MINUTE;
    const remedy: Offer =
      movable > 0
        ? {
            id: "spread-subscriptions",
            label: `Spread them over ${formatDuration(spread)}`,
            ...previewed(
              `Spread ${counted(movable, "subscription")}`,
              `Each will start up to ${formatDuration(spread)} after the due time, always by the same amount. Schedules and due times stay as they are.`,
            ),
            steps: [{ do: "spread-subscriptions", herdSize, spread }],
          }
        : {
            id: "spread-schedules",
            label: "Spread them in the config",
            preview: `These are the config's schedules. Give each spread: "${spread / MINUTE}m".`,
          };
    return [
      {
        cause: "schedule-herd",
        severity: "warning",
        subject: { type: "task", name: task },
        summary:
          `${counted(count, "subscription")}, such as ${name}, all start at ${when}${waitMs > 0 ? `, in ${formatDuration(waitMs)}` : ""}. ` +
          `Other jobs of queue ${queue} then compete with them, and their destinations get them all at once.${others}`,
        harm: { extent: [count, herds.length] },
        evidence: {
          facts: herds.slice(0, SHOWN).map((herd): Fact => ({
            label: `${counted(herd.count, "subscription")} at`,
            value: herd.at.toISOString(),
            format: "time",
          })),
          links: [{ label: "The week's forecast", href: "/subscriptions" }],
        },
        remedies: [remedy],
      },
    ];
  },
};
