import { expect, test } from "vitest";
import { addressFault, hostFault } from "./allowed-domains";

// These only classify: no connection is made.
const limit = { domains: ["example.com", "*.example.net", "xn--bcher-kva.example"], webhooks: true };

test("an address passes by its whole domain, in any case and in either spelling of a foreign name", () => {
  const inside = [
    "A@EXAMPLE.com",
    "a+b@eu.example.net",
    "a@x.eu.example.net",
    "a@Bücher.example",
    "a@xn--bcher-kva.example",
  ];
  const outside = [
    "a@eu.example.com",
    "a@example.net",
    "a@notexample.com",
    "a@notexample.net",
    "a@example.com.example.org",
    "a@ｅxample.com",
    "a@exаmple.com",
    "a%example.org@example.com",
    "example.org!a@example.com",
    '"a@example.org"@example.com',
  ];
  expect([...inside, ...outside].filter((address) => !addressFault(address, limit))).toEqual(inside);
});

test("a webhook's host passes if it is listed, or the config vouches for it", () => {
  const allowHosts = ["hooks.test", "127.0.0.0/8"];
  const hosts = ["example.com", "hooks.example.net", "hooks.test", "127.0.0.1", "example.org", "[::1]"];
  expect(hosts.filter((host) => hostFault(host, limit, allowHosts))).toEqual(["example.org", "[::1]"]);
  expect(hostFault("example.org", { ...limit, webhooks: false }, [])).toBeUndefined();
});
