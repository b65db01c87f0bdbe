import "./launch.test.js";
import "./command.test.js";
import "./tree.test.js";
