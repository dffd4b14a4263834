package n8n

import (
	"bytes"
	"compress/gzip"
	"encoding/binary"
	"io"
	"net/http"
	"strings"
)

// readBody reads up to limit bytes of an answer, into one buffer wherever their number can be known.
// A buffer that has to grow takes twice the room, and an execution may be 100 MB.
func readBody(in *http.Response, limit int64) ([]byte, error) {
	body, err := readSized(in.Body, in.ContentLength, limit)
	compressed := strings.EqualFold(in.Header.Get("Content-Encoding"), "gzip") && len(body) > 0
	if err != nil || !compressed || int64(len(body)) == limit {
		return body, err
	}
	content, err := gzip.NewReader(bytes.NewReader(body))
	if err != nil {
		return nil, err
	}
	// n8n gives no length for what it compresses, but gzip ends with that of its content.
	size := int64(binary.LittleEndian.Uint32(body[len(body)-4:]))
	// Deflate packs no more than so many bytes into one, whatever a damaged stream claims.
	const highestRatio = 1032
	return readSized(content, min(size, highestRatio*int64(len(body))), limit)
}

// readSized takes the size as a hint, which is missing unless it is positive.
func readSized(from io.Reader, size, limit int64) ([]byte, error) {
	from = io.LimitReader(from, limit)
	if size <= 0 {
		return io.ReadAll(from)
	}
	buffer := bytes.NewBuffer(make([]byte, 0, min(size, limit)+bytes.MinRead))
	_, err := buffer.ReadFrom(from)
	return buffer.Bytes(), err
}
