import { nameParamsSchema, pageOf } from "../../model/api/common";
import { route } from "../../server/route";
import { addChannel, removeChannel, testChannel } from "./change-channels";
import { channelTestSchema, channelViewSchema, guardViewSchema, heartbeatViewSchema } from "./model/api";
import { addedChannelSchema } from "./model/config";
import { getHeartbeat, listChannels, listGuards } from "./read-alerts";

export const routes = [
  route({
    method: "GET",
    path: "/alerts/channels",
    summary: "List the alert channels",
    role: "viewer",
    reply: pageOf(channelViewSchema),
    handle: async ({ sql }) => ({ items: await listChannels(sql), nextCursor: null }),
  }),
  route({
    method: "POST",
    path: "/alerts/channels",
    summary: "Add an alert channel",
    description: "Write it as in the config, but with values in place of variables.",
    role: "admin",
    audit: "channel.add",
    body: addedChannelSchema,
    reply: channelViewSchema,
    status: 201,
    handle: addChannel,
  }),
  route({
    method: "DELETE",
    path: "/alerts/channels/:name",
    summary: "Remove an alert channel that was added in the console",
    description: "Its unsent alerts go with it.",
    role: "admin",
    audit: "channel.remove",
    params: nameParamsSchema,
    handle: removeChannel,
  }),
  route({
    method: "POST",
    path: "/alerts/channels/:name/test",
    summary: "Send a test alert",
    role: "operator",
    audit: "channel.test",
    params: nameParamsSchema,
    reply: channelTestSchema,
    handle: testChannel,
  }),
  route({
    method: "GET",
    path: "/alerts/guards",
    summary: "List the guards",
    description: "Each has its settings and its last outcome.",
    role: "viewer",
    reply: pageOf(guardViewSchema),
    handle: async ({ sql }) => ({ items: await listGuards(sql), nextCursor: null }),
  }),
  route({
    method: "GET",
    path: "/alerts/heartbeat",
    summary: "Get the heartbeat's latest outcome",
    role: "viewer",
    reply: heartbeatViewSchema,
    handle: ({ sql }) => getHeartbeat(sql),
  }),
];
