import type { Page } from "playwright-core";
import { describe, expect, onTestFinished, test } from "vitest";
import { RedisConsumer } from "../../../queue/redis/consumer.ts";
import { openGateway } from "../../access/gateway.ts";
import { quiet } from "../../queue/puppet.ts";
import { connectGateway } from "../../queue/redis-queue.ts";
import { redisMissing, startRedis } from "../../support/redis.ts";
import { chromiumMissing, ghostOf, useChromium } from "./browser.ts";
import { Scribe } from "./scribe.ts";

const readingOf = (page: Page, name: string) => page.getByRole("figure", { name }).locator(".readings").innerText();

async function startFleet() {
  const redis = await startRedis();
  onTestFinished(async () => {
    await redis.stop();
  });
  return {
    redis,
    addGateway: async () => openGateway({}, await connectGateway(redis.url)),
    addWorker: async (scribe: Scribe) => {
      const consumer = await RedisConsumer.connect(redis.url, scribe, quiet);
      onTestFinished(() => consumer.close());
      return scribe;
    },
  };
}

describe.skipIf(chromiumMissing || redisMissing)("Fleet", () => {
  const open = useChromium();

  test("shows workers and their load, and plots what was typed at another gateway without its code", async () => {
    const { addGateway, addWorker } = await startFleet();
    const scribe = await addWorker(new Scribe({ device: "NVIDIA L4" }));
    const watcher = await open(`${await addGateway()}/#fleet`);
    const cells = () => watcher.getByRole("table", { name: "Workers" }).getByRole("cell").allInnerTexts();
    await expect.poll(cells).toEqual([expect.any(String), "NVIDIA L4", "Puppet", "0 of 4"]);
    expect(await readingOf(watcher, "Warm hits")).toBe("– of keystrokes");

    scribe.busySlots = 3;
    const typist = await open(await addGateway());
    await scribe.suggest("return ", "unwanted");
    await expect.poll(() => ghostOf(typist)).toBe("unwanted");
    await typist.keyboard.insertText("trade_");
    await scribe.suggest("return trade_", "secret");
    await expect.poll(() => ghostOf(typist)).toBe("secret");
    await typist.keyboard.press("Tab");

    await expect.poll(() => readingOf(watcher, "Acceptance")).toBe("50% of suggestions");
    await expect.poll(cells).toContain("3 of 4");
    expect(await readingOf(watcher, "Warm hits")).toBe("100% of keystrokes");
    expect(await readingOf(watcher, "Latency")).toMatch(/^[\d.]+ m?s median\s[\d.]+ m?s p90$/);
    const dots = watcher.getByRole("figure", { name: "Warm hits" }).locator(".dots");
    expect(await dots.getAttribute("d")).toMatch(/^(M2\d 0h0)+$/);
    expect(await watcher.content()).not.toMatch(/trade_|secret/);

    const slider = watcher.getByRole("slider", { name: "Warm hits" });
    await slider.press("Home");
    await expect.poll(() => readingOf(watcher, "Warm hits")).toBe("– of keystrokes");
    await slider.press("ArrowRight");
    await expect.poll(() => slider.getAttribute("aria-valuetext")).toBe("280 s ago: – of keystrokes");
  });

  test("says that a pool has no worker, and suggests once one has joined", async () => {
    const { addGateway, addWorker } = await startFleet();
    const page = await open(await addGateway());
    await page.getByRole("alert").getByText('No worker is serving the pool "default"').waitFor();
    expect(await page.getByRole("status").innerText()).toBe("No workers");
    await page.getByRole("link", { name: "Fleet" }).click();
    const pool = page.getByRole("region", { name: "Pool default" });
    expect(await pool.innerText()).toMatch(/0 workers.*No model yet.*midfill worker/s);

    const scribe = await addWorker(new Scribe());
    await pool.getByText("1 worker").waitFor();
    await page.getByRole("link", { name: "Try" }).click();
    await scribe.suggest("return ", "total");
    await expect.poll(() => ghostOf(page)).toBe("total");
    expect(await page.locator("main").innerText()).not.toContain("No worker");
  });

  test("a pool that only chats shows its workers, and no plots of keystrokes", async () => {
    const { addGateway, addWorker } = await startFleet();
    await addWorker(new Scribe({ pool: "chat", family: undefined }));
    const pool = (await open(`${await addGateway()}/#fleet`)).getByRole("region", { name: "Pool chat" });
    await pool.getByRole("cell", { name: "Puppet" }).waitFor();
    expect(await pool.innerText()).toContain("no fill-in");
    expect(await pool.getByRole("figure").count()).toBe(0);
  });

  test("says that Redis is out of reach, and shows no idle pool instead", async () => {
    const { addGateway, redis } = await startFleet();
    const page = await open(`${await addGateway()}/#fleet`);
    await page.getByRole("region", { name: "Pool default" }).waitFor();
    await redis.stop();
    await page.getByRole("alert").getByText("cannot reach Redis").waitFor();
    expect(await page.getByRole("region").count()).toBe(0);
  });
});
