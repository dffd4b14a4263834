package upgrade

import (
	"errors"
	"fmt"

	"github.com/sluice-mcp/sluice/internal/base/jsontree"
	"github.com/sluice-mcp/sluice/internal/base/lazy"
)

// fromOpenAI goes to version 1.8, the last that answers in the same fields.
func fromOpenAI(o Old) (*Step, error) {
	s := o.replacedBy(ai+"openAi", 1.8).rewordsFailures()
	switch model := openAIModel(o); {
	case o.is("resource", "chat") && o.Value("options", "echo") == nil:
		messages := jsontree.NewArray()
		for _, message := range o.Value("prompt", "messages").Items() {
			messages.Append(message.Clone())
		}
		return s.set("modelId", located(model)).set("messages", jsontree.NewObject().Set("values", messages)).set("simplify", o.Value("simplifyOutput")).
			keepOptions("frequency_penalty", "maxTokens", "n", "presence_penalty", "temperature", "topP").
			caveatIf(o.Value("options", "maxTokens") != nil, "Its limit is now sent as max_completion_tokens, which a server other than OpenAI's may not know.").step()
	case o.is("resource", "image") && (model.Str() == "dall-e-2" || model.Str() == "dall-e-3"):
		asURL := o.is("responseFormat", "imageUrl")
		s.text("resource", "image").set("model", model).keep("prompt").keepOptions("size", "style").option("dalleQuality", o.Value("options", "quality"))
		if model.Str() == "dall-e-2" {
			s.keepOptions("n")
		}
		return s.option("returnImageUrls", jsontree.NewBool(asURL)).caveatIf(!asURL, "Its items were empty and now have fields that describe the image.").step()
	}
	return nil, errors.New("only a chat and a DALL-E image are asked for and answered alike by its successor")
}

func openAIModel(o Old) *jsontree.Value {
	for _, name := range []string{"chatModel", "imageModel"} {
		if model := o.Value(name); model != nil {
			return model
		}
	}
	return o.Value("model")
}

// onlyCompletes matches the models of OpenAI that take no chat.
var onlyCompletes = lazy.Regexp(`^(text-|code-)?(davinci|curie|babbage|ada)\b`)

func fromCompletionModel(o Old) (*Step, error) {
	model := o.Value("model")
	if model.Is(jsontree.Object) {
		model = model.Get("value")
	}
	if onlyCompletes().MatchString(model.Str()) {
		return nil, fmt.Errorf("its model %s takes no chat, so another has to be chosen", model.Str())
	}
	s := o.replacedBy(ai+"lmChatOpenAi", 1.3).caveat("The prompt is now sent as a chat, so the answers will differ, and may be longer.")
	if model.Str() == "gpt-3.5-turbo-instruct" {
		model = jsontree.NewString("gpt-3.5-turbo")
		s.caveat("The model is now gpt-3.5-turbo, as gpt-3.5-turbo-instruct takes no chat.")
	}
	s.keepOptions("baseURL", "frequencyPenalty", "maxTokens", "presencePenalty", "temperature", "timeout", "maxRetries", "topP")
	if o.Value("options", "baseURL") != nil {
		s.version = 1 // later ones take the address only from the credential
		return s.set("model", model).step()
	}
	return s.set("model", located(model)).set("responsesApiEnabled", jsontree.NewBool(false)).
		caveat("If its credential has a base URL, that is now used.").step()
}
