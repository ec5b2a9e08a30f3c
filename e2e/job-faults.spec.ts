import { until } from "../lib/test-support/until";
import { expect, test } from "./support/test";

const files = `
const ask = async (host) => {
  const cause = Object.assign(new Error("connect ECONNREFUSED " + host), { code: "ECONNREFUSED" });
  throw new TypeError("fetch failed", { cause });
};
export default { redact: ["pin"], tasks: [{ name: "mirror", retries: 0, async run() {
  setTimeout(() => { throw new Error("The <b>cache</b> was closed", { cause: { pin: "late-secret" } }); }, 50);
  await Promise.any([ask("eu.example.com"), Promise.reject({ status: 401, pin: "inner-secret" })]);
} }] };`;
test.use({ deployment: { files } });

test("a job shows its error's inner errors and causes, and its late faults, all redacted", async ({
  page,
  signalbox,
}) => {
  const { id } = await signalbox.api.post("/jobs", { task: "mirror" });
  const job = await until("its fault shows", async () => {
    const found = await signalbox.api.get(`/jobs/${id}`);
    return found.state === "failed" && found.lateFaults.length > 0 && found;
  });
  expect(JSON.stringify(job)).not.toContain("-secret");

  await page.goto(`/jobs/${id}`);
  const error = page.getByRole("region", { name: "Error", exact: true });
  await expect(error).toContainText("Error 1: TypeError: fetch failed");
  await expect(error).toContainText("Caused by: Error: connect ECONNREFUSED eu.example.com (ECONNREFUSED)");
  await expect(error).toContainText("{ status: 401, pin: '[redacted]' }");
  const late = page.getByRole("region", { name: "Late fault" });
  await expect(late).toContainText("After attempt 1 had ended, code that it left running threw an error");
  await expect(late).toContainText("The <b>cache</b> was closed");
});
