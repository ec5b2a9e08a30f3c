import { Option, type Command } from "commander";
import { LOG_FORMATS, logJson } from "../runtime/logger";
import { keepFaultsFatal } from "../server/pages/uncaught-faults";
import { sayInJson } from "./toolkit/output";

/** Next, the driver and Node's warnings write as they please. Each such write becomes one line of the log. */
function wrapOtherWrites(stream: "stdout" | "stderr"): void {
  const write = process[stream].write.bind(process[stream]);
  process[stream].write = (chunk: string | Uint8Array, ...rest: unknown[]): boolean => {
    const text = Buffer.from(chunk).toString().trim();
    if (text) logJson(stream === "stdout" ? "info" : "warn", "process", text, { stream });
    return write("", rest.find((each) => typeof each === "function") as (() => void) | undefined);
  };
}

/** Gives `--log-format` to the commands whose output is a log and not a result. */
export function addLogFormat(program: Command, names: string[]): void {
  for (const command of program.commands.filter((each) => names.includes(each.name()))) {
    const flag = new Option("--log-format <format>", "json writes one object a line, to standard error");
    command.addOption(flag.choices(LOG_FORMATS).env("SIGNALBOX_LOG_FORMAT")).hook("preAction", () => {
      // The variable again, since a .env file is read after the flags.
      const { logFormat = process.env.SIGNALBOX_LOG_FORMAT ?? "text" } = command.opts<{
        logFormat?: string;
      }>();
      process.env.SIGNALBOX_LOG_FORMAT = logFormat;
      if (logFormat !== "json") return;
      sayInJson();
      keepFaultsFatal();
      wrapOtherWrites("stdout");
      wrapOtherWrites("stderr");
    });
  }
}
