/** Tailseal: an envelope that states a message's length and SHA-256. */
module tailseal {
    exports tailseal;
}
