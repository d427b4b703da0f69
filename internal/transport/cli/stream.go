package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"sync"
)

const chunkSize = 8 << 10

var errEnded = errors.New("the switch ended the session")

// A stream turns a shell's output into chunks that can be waited for beside a
// deadline. A chunk is valid until the next one is received.
type stream struct {
	shell  io.ReadWriteCloser
	chunks chan []byte // closed when the output has ended
	done   chan struct{}
	close  func()
}

func newStream(shell io.ReadWriteCloser) *stream {
	s := &stream{shell: shell, chunks: make(chan []byte), done: make(chan struct{})}
	s.close = sync.OnceFunc(func() {
		close(s.done)
		shell.Close()
	})
	go s.pump()
	return s
}

// pump reads into one buffer while the receiver still looks at the other.
func (s *stream) pump() {
	defer close(s.chunks)
	buffer, other := make([]byte, chunkSize), make([]byte, chunkSize)
	for {
		n, err := s.shell.Read(buffer)
		if n > 0 {
			select {
			case s.chunks <- buffer[:n]:
				buffer, other = other, buffer
			case <-s.done:
				return
			}
		}
		if err != nil {
			s.close()
			return
		}
	}
}

// discard drops a chunk that came unasked. Any more is skipped on the way to
// the next echo.
func (s *stream) discard() {
	select {
	case <-s.chunks:
	default:
	}
}

// write closes the stream if the peer has not taken the text when ctx ends,
// since half a command cannot be taken back.
func (s *stream) write(ctx context.Context, text string) error {
	stop := context.AfterFunc(ctx, s.close)
	_, err := io.WriteString(s.shell, text)
	if !stop() || err != nil {
		return errEnded
	}
	return nil
}

// lastBytes shows where the output stopped.
func lastBytes(output []byte) string {
	const shown = 120
	if len(output) == 0 {
		return "nothing was received"
	}
	return fmt.Sprintf("last received: %q", output[max(0, len(output)-shown):])
}
