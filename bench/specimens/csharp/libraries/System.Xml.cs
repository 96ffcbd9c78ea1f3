using System;
using System.IO;
using System.Xml;
using System.Xml.Schema;
using System.Xml.XPath;

static class Program {
    const string Text = "<!DOCTYPE s [<!ENTITY e 'entity'>]><s><b n='2' p='1.5'>one &e;</b><b n='x' p='4'><![CDATA[<two>]]></b></s>";

    static void Main() {
        var document = new XmlDocument();
        document.LoadXml(Text);
        document.DocumentElement.AppendChild(document.CreateElement("p", "c", "urn:c")).InnerText = "\u00e9<";
        using (var writer = XmlWriter.Create(Console.Out, new XmlWriterSettings { Indent = true })) document.Save(writer);
        foreach (var query in new[] { "sum(//@p)", "count(//b[@n>1 or contains(.,'two')])", "translate(//b[last()],'two','TWO')" })
            Console.WriteLine(document.CreateNavigator().Evaluate(query));
        var settings = new XmlReaderSettings { ValidationType = ValidationType.Schema, DtdProcessing = DtdProcessing.Parse };
        settings.Schemas = new XmlSchemaInference().InferSchema(XmlReader.Create(new StringReader("<s><b n='1' p='2.5'>t</b><b n='3' p='1'>u</b></s>")));
        settings.ValidationEventHandler += (sender, e) => Console.WriteLine(e.Message);
        using (var reader = XmlReader.Create(new StringReader(Text), settings))
            while (reader.Read()) Console.Write(reader.NodeType + " ");
        Console.WriteLine(XmlConvert.ToTimeSpan("P1DT2H") + XmlConvert.EncodeName("a b"));
        try { document.LoadXml("<a><b></a>"); } catch (XmlException e) { Console.WriteLine(e.Message); }
    }

}
