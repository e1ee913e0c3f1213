/** What a process that asks many questions keeps in memory. One that asks a few reads only the rows that it needs. */
import { getOrAdd } from "../model/collections.js";
import type { Reader } from "../registry/read.js";

const QUESTIONS_BEFORE_WARMING = 12;

/** A value that lasts as long as the published file, or as the question where the reader has no memory. */
export function kept<Value>(make: () => Value, scope: "ofFile" | "ofRegistry" = "ofFile"): (reader: Reader) => Value {
  const key = Symbol();
  return ({ memory }) => (memory ? (getOrAdd(memory[scope], key, make) as Value) : make());
}

/** Loads once for each published file. */
export function loadedOnce<Value>(load: (reader: Reader) => Promise<Value>): (reader: Reader) => Promise<Value> {
  const slot = kept<{ value?: Value }>(() => ({}));
  // The value is shared and the wait is not, so that one question's end fails no other.
  const loaded = async (reader: Reader): Promise<Value> => (slot(reader).value ??= await load(reader));
  const warm = async (reader: Reader): Promise<boolean> => {
    await loaded(reader);
    return true;
  };
  return (reader) => {
    reader.memory?.warmers.add(warm);
    return loaded(reader);
  };
}

/** For what is too slow to load again at every publish. Questions that come together wait for one load. */
export function loadedOnDemand<Value>(load: (reader: Reader) => Promise<Value>): (reader: Reader) => Promise<Value> {
  const slot = kept<{ loading?: Promise<Value> }>(() => ({}));
  return (reader) => {
    const state = slot(reader);
    // Another question's failure, such as running out of time, is not this one's.
    return (state.loading = state.loading?.catch(() => load(reader)) ?? load(reader));
  };
}

/**
 * Once it has been called often enough, runs `step` in the background until that returns true, for as long as questions
 * keep coming.
 */
export function warming(step: (reader: Reader) => Promise<boolean>): (reader: Reader) => void {
  const slot = kept(() => ({ calls: 0, isRunning: false, isDone: false }));
  const warm = async (reader: Reader): Promise<boolean> => (slot(reader).isDone ||= await step(reader));
  return (reader) => {
    const [{ memory }, state] = [reader, slot(reader)];
    if (!memory || state.isRunning || state.isDone || ++state.calls < QUESTIONS_BEFORE_WARMING) return;
    memory.warmers.add(warm);
    const advance = async (background: Reader): Promise<void> => {
      await warm(background);
    };
    state.isRunning = true;
    void (async () => {
      while (!state.isDone && (await memory.inBackground(advance)));
      state.isRunning = false;
    })();
  };
}

/** Undefined until the value has been wanted often, and loaded in the background. */
export function whenWarm<Value>(load: (reader: Reader) => Promise<Value>): (reader: Reader) => Value | undefined {
  const slot = kept<{ value?: Value }>(() => ({}));
  const warm = warming(async (reader) => {
    slot(reader).value = await load(reader);
    return true;
  });
  return (reader) => {
    warm(reader);
    return slot(reader).value;
  };
}
