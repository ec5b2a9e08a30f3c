import { test as base, expect } from "@playwright/test";
import { stopProcesses } from "../../lib/test-support/processes";
import { signIn, startDeployment, type Deployment, type DeploymentOptions } from "./deployment";

export { expect };

/**
 * A test that starts its own processes. It fails on an uncaught error in the page, anything that the
 * Content-Security-Policy blocks, or a process left running.
 */
export const bareTest = base.extend<object, { noLeaks: void }>({
  noLeaks: [
    async ({}, use) => {
      await use();
      expect(await stopProcesses(), "processes left running").toEqual([]);
    },
    { scope: "worker", auto: true },
  ],
  page: async ({ page }, use) => {
    const errors: string[] = [];
    page.on("pageerror", (error) => errors.push(error.message));
    const violations: string[] = [];
    await page.context().exposeFunction("reportViolation", (text: string) => violations.push(text));
    await page.context().addInitScript(`addEventListener("securitypolicyviolation", (event) =>
      reportViolation([event.effectiveDirective, event.blockedURI, event.sourceFile, location.href].join(" ")))`);
    await use(page);
    expect(violations, "violations of the Content-Security-Policy").toEqual([]);
    expect(errors, "uncaught errors in the page").toEqual([]);
  },
});

/**
 * A test with a deployment of its own, `signalbox`, and a `page` that is signed in to it and takes paths.
 * Describe the deployment with `test.use({ deployment: { files, schema, nodes } })`.
 */
export const test = bareTest.extend<{ deployment: DeploymentOptions; signalbox: Deployment }>({
  deployment: [{}, { option: true }],
  signalbox: async ({ deployment }, use, info) => {
    const signalbox = await startDeployment(deployment);
    await use(signalbox);
    if (info.status !== info.expectedStatus) {
      const body = [signalbox.console, ...signalbox.nodes].map((child) => child.output()).join("\n");
      await info.attach("process output", { body });
    }
    await signalbox.stop();
  },
  baseURL: ({ signalbox }, use) => use(signalbox.url),
  page: async ({ page, signalbox }, use) => {
    await signIn(page, signalbox.console);
    await use(page);
  },
});
