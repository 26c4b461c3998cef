// A server on the official TypeScript SDK, with the tools of python_server.py.
// With `--http` it prints its URL, else it serves stdio.

import { once } from "node:events";
import { writeFileSync } from "node:fs";
import { createServer } from "node:http";
import { setTimeout as sleep } from "node:timers/promises";
import { toNodeHandler } from "@modelcontextprotocol/node";
import { McpServer, acceptedContent, createMcpHandler, inputRequired } from "@modelcontextprotocol/server";
import { serveStdio } from "@modelcontextprotocol/server/stdio";
import { z } from "zod";

const text = (text) => ({ content: [{ type: "text", text }] });
const taking = (fields) => ({ inputSchema: z.object(fields) });
// Over HTTP, each request gets a server of its own.
const grown = [];
let handler;

function build() {
  const server = new McpServer({ name: "typescript", version: "1" });
  const addTool = (name) =>
    server.registerTool(
      name,
      { ...taking({ a: z.int(), b: z.int() }), outputSchema: z.object({ total: z.int() }) },
      ({ a, b }) => ({ ...text(`${a + b}`), structuredContent: { total: a + b } }),
    );
  ["math.add", ...grown].forEach(addTool);

  server.registerTool("picture", taking({ data: z.string() }), ({ data }) => ({
    content: [{ type: "image", mimeType: "image/png", data }],
  }));
  server.registerTool("count", taking({}), async (_, { mcpReq }) => {
    for (const progress of [1, 2]) {
      const params = { progressToken: mcpReq._meta.progressToken, progress, total: 2 };
      await mcpReq.notify({ method: "notifications/progress", params });
      await sleep(50);
    }
    return text("counted");
  });
  server.registerTool("greet", taking({}), (_, { mcpReq }) => {
    const requestedSchema = z.object({ name: z.string() });
    const person = acceptedContent(mcpReq.inputResponses, "person", requestedSchema);
    const question = inputRequired.elicit({ message: "Who are you?", requestedSchema });
    return person ? text(`hello ${person.name}`) : inputRequired({ inputRequests: { person: question } });
  });
  server.registerTool("wait", taking({ folder: z.string() }), async ({ folder }, { mcpReq }) => {
    writeFileSync(`${folder}/begun`, "");
    await once(mcpReq.signal, "abort");
    writeFileSync(`${folder}/ended`, "");
    return text("cancelled");
  });
  server.registerTool("grow", taking({ name: z.string() }), ({ name }) => {
    grown.push(name);
    addTool(name);
    handler?.notify.toolsChanged();
    return text("grown");
  });
  return server;
}

if (process.argv.includes("--http")) {
  handler = createMcpHandler(build);
  const listener = createServer(toNodeHandler(handler)).listen(0, "127.0.0.1");
  await once(listener, "listening");
  console.log(`http://127.0.0.1:${listener.address().port}/mcp`);
} else {
  serveStdio(build);
}
