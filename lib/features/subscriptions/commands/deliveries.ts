import { actOnSelection, type BulkFlags } from "../../../cli/toolkit/bulk";
import { filterOf, type CommandLine } from "../../../cli/toolkit/command";
import { details } from "../../../cli/toolkit/print";
import type { Delivery } from "../model/deliveries";
import type { routes } from "../routes";

const filters = {
  "state <states>": "in these states, such as failed,missed",
  "subscription <name>": "of this subscription, by name or id",
  "cause <cause>": "with this cause",
  "destination <host>": "that go to this webhook host, or by email or file",
  "search <text>": "with this text in their name, row, error or destination",
};

const STEERING = [
  ["retry", "send now those that wait for a retry"],
  ["give-up", "stop trying to send deliveries"],
] as const;

function stateOf({ state, late }: Delivery): string {
  return late ? `${state}, late` : state;
}

function deliveryLines(delivery: Delivery): string[] {
  return details([
    ["Delivery", `${delivery.id} ${delivery.name}`],
    ["Row", delivery.row && `${delivery.row.number} ${JSON.stringify(delivery.row.values)}`],
    ["Recipient", delivery.row?.recipient],
    ["State", stateOf(delivery)],
    ["Cause", delivery.cause],
    ["Error", delivery.error],
    ["Due", delivery.dueAt],
    ["Next try", delivery.nextTryAt],
    ["Retried until", delivery.retryUntil],
    ["Finished", delivery.finishedAt],
    ["Job", delivery.jobId],
    ["Sent to", delivery.sentTo],
    ...delivery.refused.map(({ address, message }) => ["Refused", `${address}: ${message}`] as const),
    ["Report", delivery.report && `${delivery.report.filename}, ${delivery.report.bytes} bytes`],
  ]);
}

export function addDeliveryCommands(cli: CommandLine): void {
  const command = cli.group<typeof routes>("deliveries", "list, rerun, retry and give up deliveries");
  command("list", "list deliveries, the latest due first")
    .filtered(filters)
    .paged()
    .run(async ({ call, page, printPage }, flags: object) => {
      const found = await call("GET /deliveries", { query: { ...filterOf(flags, filters), ...page } });
      printPage(found, ["ID", "SUBSCRIPTION", "DUE", "STATE", "JOB", "CAUSE", "ERROR"], (each) => {
        const { id, name, row, dueAt, jobId, cause, error } = each;
        const whose = row ? `${name}, row ${row.number}${row.recipient ? ` to ${row.recipient}` : ""}` : name;
        return [id, whose, dueAt, stateOf(each), jobId ?? "-", cause ?? "-", error ?? "-"];
      });
    });
  command("show <id>", "show a delivery")
    .json()
    .run(async ({ call, printReply }, id: string) =>
      printReply(await call("GET /deliveries/:id", { params: { id } }), deliveryLines),
    );
  command("rerun [ids...]", "rerun deliveries, by id or by filter")
    .bulk(filters)
    .option("--render", "make each report afresh, even if one is stored")
    .option("--latest-only", "only each subscription's latest failure")
    .prepare((ids: string[], flags: BulkFlags & { render?: boolean; latestOnly?: boolean }) => {
      const { render, latestOnly } = flags;
      const options = { render, latestOnly };
      const selection = { target: "deliveries", action: "rerun", options, ids, filters } as const;
      return actOnSelection(selection, flags, async ({ call, printReply }, id) => {
        const started = await call("POST /deliveries/:id/rerun", { params: { id }, body: { render } });
        printReply(started, ({ jobId }) => [`Delivery ${id} runs again as job ${jobId}`]);
      });
    });
  for (const [action, description] of STEERING) {
    command(`${action} [ids...]`, description)
      .bulk(filters)
      .prepare((ids: string[], flags: BulkFlags) => {
        const selection = { target: "deliveries", action, ids, filters } as const;
        return actOnSelection(selection, flags, async ({ call, printReply }, id) => {
          const done = action === "retry" ? `Delivery ${id} is due now` : `Gave up delivery ${id}`;
          printReply(await call(`POST /deliveries/:id/${action}`, { params: { id } }), () => [done]);
        });
      });
  }
}
