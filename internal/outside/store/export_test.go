package store

// Exec lets a test damage the database.
func (tx *Tx) Exec(query string) error { return tx.exec(query) }
