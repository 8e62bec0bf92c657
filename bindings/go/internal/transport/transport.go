// Package transport is the library's way out: it makes its HTTP requests and writes its log.
package transport

import (
	"bytes"
	"context"
	"crypto/sha256"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net"
	"net/http"

	"github.com/aws/smithy-go/aws-http-auth/credentials"
	"github.com/aws/smithy-go/aws-http-auth/sigv4"
	"google.golang.org/protobuf/proto"

	"stowage.dev/stowage/internal/abi"
	"stowage.dev/stowage/stowagepb"
)

// A Route chooses what carries a request. Unlike an http.Client, a RoundTripper follows no redirect, and its errors do
// not repeat the URL.
type Route func(*stowagepb.HttpRequest) (http.RoundTripper, error)

var levels = map[stowagepb.LogLine_Level]slog.Level{
	stowagepb.LogLine_DEBUG:   slog.LevelDebug,
	stowagepb.LogLine_INFO:    slog.LevelInfo,
	stowagepb.LogLine_WARNING: slog.LevelWarn,
	stowagepb.LogLine_ERROR:   slog.LevelError,
}

// Answer takes the questions HTTP and Log.
func Answer(ctx context.Context, call *abi.Call, route Route, logger *slog.Logger) (proto.Message, error) {
	if call.Question == abi.HTTP {
		return exchange(ctx, call, route)
	}
	line := new(stowagepb.LogLine)
	if err := call.Request(line); err != nil {
		return nil, err
	}
	logger.Log(ctx, levels[line.Level], line.Message)
	return nil, nil
}

func exchange(ctx context.Context, call *abi.Call, route Route) (*stowagepb.HttpResponse, error) {
	reply := &stowagepb.HttpResponse{Unsent: true}
	asked := new(stowagepb.HttpRequest)
	if err := call.Request(asked); err != nil {
		return reply, err
	}
	carrier, err := route(asked)
	if err != nil {
		return reply, abi.Invalid(err.Error())
	}
	request, err := requestFor(ctx, asked)
	if err != nil {
		return reply, err
	}
	// This repeats a POST only if none of it was written, which is all that AtMostOnce asks.
	response, err := carrier.RoundTrip(request)
	if unverified := new(tls.CertificateVerificationError); errors.As(err, &unverified) {
		return reply, fmt.Errorf("%w: %w", abi.ErrDenied, err)
	} else if err != nil {
		network := new(net.OpError)
		reply.Unsent = errors.As(err, &network) && network.Op == "dial"
		return reply, err
	}
	defer response.Body.Close()

	reply = &stowagepb.HttpResponse{Status: int32(response.StatusCode)}
	for name, values := range response.Header {
		for _, value := range values {
			reply.Headers = append(reply.Headers, &stowagepb.HttpHeader{Name: name, Value: []byte(value)})
		}
	}
	call.Reply(reply, nil)
	if _, err := io.Copy(call, response.Body); !errors.Is(err, abi.ErrEnough) {
		return reply, err
	}
	return reply, nil
}

func requestFor(ctx context.Context, asked *stowagepb.HttpRequest) (*http.Request, error) {
	request, err := http.NewRequestWithContext(ctx, asked.Method, asked.Url, bytes.NewReader(asked.Body))
	if err != nil {
		return nil, abi.Invalid("the method or the URL is malformed") // err would repeat the query
	}
	for _, header := range asked.Headers {
		request.Header.Add(header.Name, string(header.Value))
	}
	if request.UserAgent() == "" {
		request.Header.Set("User-Agent", "stowage") // the API server names a field's manager after it
	}
	if keys := asked.Signature; keys != nil {
		hash := sha256.Sum256(asked.Body)
		err = sigv4.New().SignRequest(&sigv4.SignRequestInput{
			Request: request, PayloadHash: hash[:], Service: keys.Service, Region: keys.Region,
			Credentials: credentials.Credentials{AccessKeyID: keys.KeyId, SecretAccessKey: keys.Secret},
		})
	}
	return request, err
}
