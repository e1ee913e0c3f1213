export { readText } from "../model/text-input.js";
