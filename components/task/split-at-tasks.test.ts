import { expect, test } from "vitest";
import { splitAtTasks } from "./split-at-tasks";

const NAMES = ["mail", "mail.send", "report", "a task mail"];

test.each([
  ["Task mail is slow.", "Task |mail| is slow."],
  ["It holds task mail.send.", "It holds task |mail.send|."],
  ["Tasks mail, report and mail.send wait", "Tasks |mail|, |report| and |mail.send| wait"],
  ["It grows with each job of mail, and ends", "It grows with each job of |mail|, and ends"],
  ["Task a task mail fails", "Task |a task mail| fails"],
  ["Task mail-out sent a report to queue mail", "Task mail-out sent a report to queue mail"],
])("%s", (text, parts) => {
  expect(splitAtTasks(text, NAMES).join("|")).toBe(parts);
});
